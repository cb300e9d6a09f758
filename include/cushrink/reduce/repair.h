#pragma once

#include "cushrink/system/text.h"

#include <set>

namespace cushrink {

/// What a rejected text may lack, by the compiler's errors.
struct Lacks {
  /// The names that the errors complain of.
  Words named;
  /// Every name on the lines that they point to.
  Words nearby;
  /// The digests of those lines, and of the lines that instantiated them.
  std::set<std::string> blamedLines;
  /// The first error and its line, for the log; empty if the compiler reported none.
  std::string complaint;
  bool failsOtherwise = false;

  bool blames(StringRef line) const { return blamedLines.contains(digestOf(line.trim())); }
};

Lacks lacksOf(StringRef text, StringRef output);

} // namespace cushrink
