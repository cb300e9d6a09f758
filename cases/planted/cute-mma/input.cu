// A half-precision matrix product on CuTe's tiled MMA, with rows that are tagged as they are written.
#include <cute/tensor.hpp>

// DECLARATIONS

template <class Tag> struct Epilogue {
  Tag *cells;
  const Tag *lengths;

  template <class Fragment, class Out> __device__ void operator()(const Fragment &sums, Out &&out) const {
    CUTE_UNROLL
    for (int i = 0; i < cute::size(sums); ++i)
      out(i) = sums(i) * 0.5f;
    // STATEMENTS
  }
};

template <class Tile, class Copy, class Mma, class Finish>
__global__ void multiply_tiles(const cute::half_t *a, const cute::half_t *b, float *c, int m, int n, int k, Tile tile,
                        Copy copier, Mma mma, Finish finish) {
  using namespace cute;
  Tensor wholeA = make_tensor(make_gmem_ptr(a), make_shape(m, k), make_stride(k, _1{}));
  Tensor wholeB = make_tensor(make_gmem_ptr(b), make_shape(n, k), make_stride(k, _1{}));
  Tensor wholeC = make_tensor(make_gmem_ptr(c), make_shape(m, n), make_stride(n, _1{}));
  auto place = make_coord(blockIdx.x, blockIdx.y, _);
  Tensor tilesA = local_tile(wholeA, tile, place, Step<_1, X, _1>{});
  Tensor tilesB = local_tile(wholeB, tile, place, Step<X, _1, _1>{});
  Tensor tileC = local_tile(wholeC, tile, place, Step<_1, _1, X>{});

  auto staged = composition(Swizzle<2, 3, 3>{}, make_layout(make_shape(_64{}, _32{}), LayoutRight{}));
  __shared__ half_t roomA[64 * 32], roomB[64 * 32];
  Tensor sharedA = make_tensor(make_smem_ptr(roomA), staged);
  Tensor sharedB = make_tensor(make_smem_ptr(roomB), staged);

  auto mine = copier.get_slice(threadIdx.x);
  auto lane = mma.get_slice(threadIdx.x);
  Tensor sums = lane.make_fragment_C(lane.partition_C(tileC));
  clear(sums);
  for (int step = 0; step < size<2>(tilesA); ++step) {
    copy(copier, mine.partition_S(tilesA(_, _, step)), mine.partition_D(sharedA));
    copy(copier, mine.partition_S(tilesB(_, _, step)), mine.partition_D(sharedB));
    __syncthreads();
    gemm(mma, lane.partition_A(sharedA), lane.partition_B(sharedB), sums);
    __syncthreads();
  }
  finish(sums, lane.partition_C(tileC));
}

void multiply(const cute::half_t *a, const cute::half_t *b, float *c, int m, int n, int k, int *tags) {
  using namespace cute;
  auto copier = make_tiled_copy(Copy_Atom<UniversalCopy<uint128_t>, half_t>{}, Layout<Shape<_32, _4>, Stride<_4, _1>>{},
                                Layout<Shape<_1, _8>>{});
  auto mma = make_tiled_mma(SM80_16x8x16_F32F16F16F32_TN{}, Layout<Shape<_2, _2>>{});
  multiply_tiles<<<dim3(m / 64, n / 64), 128>>>(a, b, c, m, n, k, Shape<_64, _64, _32>{}, copier, mma,
                                         Epilogue<int>{tags, tags + m});
}
