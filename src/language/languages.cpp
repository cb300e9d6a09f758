#include "cushrink/language/cuda/cuda.h"
#include "cushrink/language/language.h"
#include "cushrink/language/nvvm/nvvm.h"
#include "cushrink/language/ptx/ptx.h"
#include "cushrink/language/triton/triton.h"

namespace cushrink {

const std::vector<SharedLanguage> &languages() {
  static const std::vector<SharedLanguage> table = {cudaLanguage(), ptxLanguage(), nvvmLanguage(),
                                                    tritonLanguage()};
  return table;
}

SharedLanguage languageWithSuffix(StringRef suffix) {
  const auto found =
      llvm::find_if(languages(), [&](const SharedLanguage &each) { return each->traits.suffix == suffix; });
  return found != languages().end() ? *found : languages().front();
}

} // namespace cushrink
