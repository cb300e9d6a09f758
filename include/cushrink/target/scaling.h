#pragma once

#include "cushrink/target/target.h"

namespace cushrink {

struct Scaled {
  std::string text;
  Observation seen;
  /// How the time grew with the numbers, in a sentence.
  std::string growth;
};

/// Raises the numbers of a repro that compiles in `seconds`, such as a loop's count, until it passes the
/// limit.
std::optional<Scaled> scaleUp(const Repro &repro, double seconds, const Bug &bug,
                              const Conditions &conditions, bool hurried, const Runner &runner);

} // namespace cushrink
