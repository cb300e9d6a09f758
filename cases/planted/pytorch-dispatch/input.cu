// A PyTorch extension that normalises rows, for each floating-point type, and bins their lengths.
#include <torch/extension.h>

// DECLARATIONS

template <class T> using Rows = torch::PackedTensorAccessor32<T, 2, torch::RestrictPtrTraits>;

template <class T> struct Scale {
  int *cells;
  const int *lengths;

  __device__ T operator()(T value, float norm) const {
    // STATEMENTS
    return static_cast<T>(static_cast<float>(value) * rsqrtf(norm + 1e-6f));
  }
};

template <class T, class Rule> __global__ void normalise(Rows<T> in, Rows<T> out, Rule rule) {
  float norm = 0;
  for (int column = 0; column < in.size(1); ++column)
    norm += static_cast<float>(in[blockIdx.x][column] * in[blockIdx.x][column]);
  for (int column = threadIdx.x; column < in.size(1); column += blockDim.x)
    out[blockIdx.x][column] = rule(in[blockIdx.x][column], norm);
}

torch::Tensor forward(torch::Tensor in, torch::Tensor bins, torch::Tensor lengths) {
  TORCH_CHECK(in.dim() == 2, "expected rows, got ", in.sizes());
  auto out = torch::empty_like(in);
  AT_DISPATCH_FLOATING_TYPES_AND2(at::kHalf, at::kBFloat16, in.scalar_type(), "normalise", [&] {
    normalise<scalar_t><<<in.size(0), 128>>>(in.packed_accessor32<scalar_t, 2, torch::RestrictPtrTraits>(),
                                             out.packed_accessor32<scalar_t, 2, torch::RestrictPtrTraits>(),
                                             Scale<scalar_t>{bins.data_ptr<int>(), lengths.data_ptr<int>()});
  });
  return out;
}

PYBIND11_MODULE(rows, module) { module.def("forward", &forward); }
