#include "cushrink/compiler/clang/clang.h"
#include "cushrink/compiler/compiler.h"
#include "cushrink/compiler/nvcc/nvcc.h"
#include "cushrink/compiler/nvjitlink/nvjitlink.h"
#include "cushrink/compiler/nvrtc/nvrtc.h"
#include "cushrink/compiler/nvvm/nvvm.h"
#include "cushrink/compiler/ptxas/ptxas.h"
#include "cushrink/compiler/triton/triton.h"
#include "cushrink/system/error.h"

namespace cushrink {

llvm::ArrayRef<const Compiler *> compilers() {
  static const auto table =
      std::to_array<const Compiler *>({&nvccCompiler(), &ptxasCompiler(), &nvrtcCompiler(), &nvvmCompiler(),
                                       &nvjitlinkCompiler(), &clangCompiler(), &tritonCompiler()});
  return table;
}

const Compiler &defaultCompiler() { return *compilers().front(); }

const Compiler &compilerNamed(StringRef name) {
  for (const Compiler *compiler : compilers())
    if (compiler->description.name == name)
      return *compiler;
  throw Error("this cushrink knows no compiler called {}", name);
}

const Compiler *compilerOfProgram(StringRef path) {
  const std::string name = path.substr(path.find_last_of("/\\") + 1).trim('"').lower();
  const auto *found =
      llvm::find_if(compilers(), [&](const Compiler *compiler) { return compiler->isProgram(name); });
  return found != compilers().end() ? *found : nullptr;
}

} // namespace cushrink
