#pragma once

#include "cushrink/reduction/target.h"

namespace cushrink {

struct Scaled {
  std::string text;
  Observation seen;
  /// How the time or the memory grew with the knob, in a sentence.
  std::string growth;
};

/// Raises the marked knob of a repro until it passes the limit; at `costlyAt` times its value, it passes a
/// test's. Where that does not do, or there is no knob, it copies the code. No try starts after
/// `mostSeconds`.
std::optional<Scaled> scaleUp(const Repro &repro, unsigned costlyAt, const Bug &bug,
                              const Conditions &conditions, double mostSeconds, const Runner &runner);

} // namespace cushrink
