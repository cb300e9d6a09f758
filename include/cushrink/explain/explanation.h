#pragma once

#include "cushrink/explain/cause.h"
#include "cushrink/explain/workarounds.h"

namespace cushrink {

struct Explanation {
  std::optional<GuiltyPass> pass;
  std::vector<SourceLine> lines;
  std::optional<SourceLine> userLine;
  std::string passingVariant;
  Sweep sweep;
  std::vector<Workaround> workarounds;
  /// The wall time of all of it, and the part spent compiling the user's original.
  double seconds = 0;
  double secondsOnOriginal = 0;
};

} // namespace cushrink
