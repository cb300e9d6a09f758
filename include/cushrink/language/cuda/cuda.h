#pragma once

#include "cushrink/language/cuda/prelude.h"
#include "cushrink/language/language.h"

namespace cushrink {

/// What decides how a CUDA text is read.
struct CudaDialect {
  std::string standard = "c++17";
  /// The host that the text was preprocessed for, if not this one.
  std::string triple;
  Prelude prelude;
};

SharedLanguage cudaLanguage(CudaDialect dialect = {});

/// The language of code that stands after the preprocessed text `prelude`. A `standard` that is none of C++'s
/// is left at the default.
SharedLanguage cudaAfter(StringRef prelude, StringRef standard, const Runner &runner, StringRef triple = "");

llvm::ArrayRef<Pass> cudaPasses();

} // namespace cushrink
