// Before:  template <int N> __global__ void k() { ... }    and a program that launches k<1> to k<30>
// After:   template <int N> __global__ void k() { ... }    template __global__ void k<1>();
// A file that is slow to compile mostly has many kernels of which each is slow, and a test of one costs
// least.

#include "../probe.h"

namespace cushrink::passes {

Candidates probeKernels(Ast &ast) {
  constexpr std::size_t mostKernels = 32;
  Candidates candidates;
  for (const clang::FunctionDecl *function : callsIn(ast).all)
    if (ast.isMarked(function, "__global__") && candidates.size() < mostKernels)
      addProbe(ast, function, Side::Device, candidates);
  return candidates.size() > 1 ? candidates : Candidates();
}

} // namespace cushrink::passes
