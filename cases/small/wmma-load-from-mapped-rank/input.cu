#include <mma.h>
using namespace nvcuda;

__global__ void borrow(half *out, int owner) {
  extern __shared__ half arena[];
  wmma::fragment<wmma::matrix_a, 16, 16, 16, half, wmma::row_major> tile;
  wmma::load_matrix_sync(tile, static_cast<half *>(__cluster_map_shared_rank(arena, owner)), 16);
  *out = tile.x[0];
}
