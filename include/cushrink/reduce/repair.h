#pragma once

#include "cushrink/system/text.h"

namespace cushrink {

/// What a rejected text may lack, by the compiler's errors.
struct Lacks {
  /// The names that the errors complain of.
  Words named;
  /// Every name on the lines that they point to.
  Words nearby;
  /// The first error, for the log.
  std::string complaint;
};

Lacks lacksOf(StringRef text, StringRef output);

} // namespace cushrink
