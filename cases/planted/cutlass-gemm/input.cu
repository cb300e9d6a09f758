// CUTLASS's device GEMM with an epilogue of the user's, which also keeps a tally.
#include <cutlass/epilogue/thread/linear_combination.h>
#include <cutlass/gemm/device/gemm.h>

// DECLARATIONS

__device__ int *tally;

template <class Element, int Count>
struct Tallying : cutlass::epilogue::thread::LinearCombination<Element, Count, float, float> {
  using Base = cutlass::epilogue::thread::LinearCombination<Element, Count, float, float>;
  using Base::Base;

  __device__ typename Base::FragmentOutput operator()(const typename Base::FragmentAccumulator &sums) const {
    int *cells = tally;
    const int *lengths = tally + Count;
    // STATEMENTS
    return Base::operator()(sums);
  }
  __device__ typename Base::FragmentOutput operator()(const typename Base::FragmentAccumulator &sums,
                                                      const typename Base::FragmentOutput &earlier) const {
    return Base::operator()(sums, earlier);
  }
};

using Half = cutlass::half_t;
using Product = cutlass::gemm::device::Gemm<Half, cutlass::layout::RowMajor, Half, cutlass::layout::ColumnMajor, float,
                                            cutlass::layout::RowMajor, float, cutlass::arch::OpClassTensorOp,
                                            cutlass::arch::Sm80, cutlass::gemm::GemmShape<64, 64, 32>,
                                            cutlass::gemm::GemmShape<32, 32, 32>, cutlass::gemm::GemmShape<16, 8, 16>,
                                            Tallying<float, 4>>;

bool multiply(const Half *a, const Half *b, float *c, int m, int n, int k) {
  return Product()({{m, n, k}, {a, k}, {b, k}, {c, n}, {c, n}, {1.0f, 0.0f}}) == cutlass::Status::kSuccess;
}
