// A heat stencil written with libcu++'s views, tuples, variants and atomics.
#include <cuda/atomic>
#include <cuda/std/array>
#include <cuda/std/complex>
#include <cuda/std/functional>
#include <cuda/std/mdspan>
#include <cuda/std/optional>
#include <cuda/std/span>
#include <cuda/std/tuple>
#include <cuda/std/variant>

// DECLARATIONS

namespace heat {
namespace stdx = cuda::std;
template <class T> using Grid = stdx::mdspan<T, stdx::dextents<int, 2>>;

template <class T> struct Fixed {
  T value;
  __device__ T operator()(T, stdx::span<int>) const { return value; }
};
template <class T> struct Counted {
  __device__ T operator()(T inner, stdx::span<int> log) const {
    int *cells = log.data();
    const int *lengths = log.subspan(1).data();
    // STATEMENTS
    return inner;
  }
};
template <class T> using Border = stdx::variant<Fixed<T>, Counted<T>>;

template <class T> __device__ stdx::optional<T> at(Grid<const T> grid, stdx::pair<int, int> place) {
  const auto [row, column] = place;
  if (row < 0 || column < 0 || row >= grid.extent(0) || column >= grid.extent(1))
    return stdx::nullopt;
  return grid(row, column);
}

template <class T, class... Steps>
__global__ void relax(Grid<const T> from, Grid<T> to, Border<T> border, stdx::span<int> log, stdx::tuple<Steps...> steps) {
  const int row = blockIdx.x, column = threadIdx.x;
  const auto neighbour = [&](auto step) {
    const auto found = at(from, {row + step[0], column + step[1]});
    return found ? *found : stdx::visit([&](const auto &rule) { return stdx::invoke(rule, from(row, column), log); }, border);
  };
  to(row, column) = stdx::apply([&](auto... each) { return (neighbour(each) + ...); }, steps) / T(sizeof...(Steps));
  cuda::atomic_ref<int, cuda::thread_scope_device>(log.back()).fetch_add(1, stdx::memory_order_relaxed);
}
} // namespace heat

void step(const cuda::std::complex<float> *from, cuda::std::complex<float> *to, int side, int *log) {
  using Value = cuda::std::complex<float>;
  using Step = cuda::std::array<int, 2>;
  heat::relax<Value><<<side, side>>>(heat::Grid<const Value>(from, side, side), heat::Grid<Value>(to, side, side),
                                     heat::Border<Value>(heat::Counted<Value>()), cuda::std::span<int>(log, side),
                                     cuda::std::make_tuple(Step{0, 1}, Step{1, 0}, Step{0, -1}, Step{-1, 0}));
}
