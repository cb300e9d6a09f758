// The brightest entry of a packed palette, found at compile time through an mdspan, tuples and reversed iterators.
#include <thrust/device_vector.h>
#include <thrust/transform.h>
#include <cuda/std/mdspan>
#include <cuda/std/tuple>
#include <cuda/std/array>
#include <cuda/std/iterator>
#include <bit>
#include <cstdint>
struct Texel { std::uint32_t red : 10, green : 12, blue : 10; };
struct Unpack {
  using data_handle_type = const std::uint32_t *; using element_type = Texel; using reference = Texel; using offset_policy = Unpack;
  __host__ __device__ constexpr Texel access(data_handle_type p, std::size_t i) const { return std::bit_cast<Texel>(p[i]); }
  __host__ __device__ constexpr data_handle_type offset(data_handle_type p, std::size_t i) const { return p + i; }
};
constexpr cuda::std::array<std::uint32_t, 4> palette{1, 2048, 77, 9};
__host__ __device__ constexpr auto brightest() {
  auto local = palette;
  cuda::std::mdspan<Texel, cuda::std::extents<int, 2, 2>, cuda::std::layout_right, Unpack> view(local.data());
  cuda::std::array<int, 2> rows{0, 1};
  unsigned best = 0; int where = 0;
  for (auto it = cuda::std::make_reverse_iterator(rows.end()); it != cuda::std::make_reverse_iterator(rows.begin()); ++it) {
    auto [texel, row] = cuda::std::make_tuple(view(*it, 1), *it);
    if (texel.green > best) { best = texel.green; where = row; }
  }
  return cuda::std::make_tuple(best, where);
}
int main() {
  constexpr unsigned peak = cuda::std::get<0>(brightest());
  thrust::device_vector<float> v(100, 1.f);
  thrust::transform(v.begin(), v.end(), v.begin(), [] __device__(float x) { return x / peak; });
}
