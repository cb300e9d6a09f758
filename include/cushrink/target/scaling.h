#pragma once

#include "cushrink/target/target.h"

namespace cushrink {

struct Scaled {
  std::string text;
  Observation seen;
  /// How the time grew with the knob, in a sentence.
  std::string growth;
};

/// Raises the marked knob of a repro until it passes the limit; at `slowAt` times its value, it passes a
/// test's. Where that does not do, or there is no knob, it copies the code. When `hurried`, it gives up after
/// twice the limit.
std::optional<Scaled> scaleUp(const Repro &repro, unsigned slowAt, const Bug &bug,
                              const Conditions &conditions, bool hurried, const Runner &runner);

} // namespace cushrink
