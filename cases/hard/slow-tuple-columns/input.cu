#include <tuple>
#include <utility>
#include <string>
#include <vector>
#include <cstdio>
template <int I> struct Field {
  float v[I % 3 + 1];
  static constexpr int id = I;
};
template <class S> struct Schema;
template <std::size_t... I> struct Schema<std::index_sequence<I...>> {
  using type = std::tuple<Field<I>...>;
  static float sum(const type &t) { return (std::get<I>(t).v[0] + ...); }
};
constexpr std::size_t columns = 700;
using Table = Schema<std::make_index_sequence<columns>>;
__global__ void scale(float *p, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n)
    p[i] *= 2;
}
int main() {
  std::vector<std::string> names{"a", "b"};
  static Table::type row;
  std::printf("%f %zu\n", Table::sum(row), names.size());
  scale<<<1, 1>>>(nullptr, 0);
}
