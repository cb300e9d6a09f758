#pragma once

#include "cushrink/explain/workarounds.h"
#include "cushrink/target/differential.h"

namespace cushrink {

struct Explanation {
  std::optional<GuiltyPass> pass;
  std::vector<SourceLine> lines;
  std::string passingVariant;
  Sweep sweep;
  std::vector<Workaround> workarounds;
  /// The wall time of all of it, and the part spent compiling the user's original.
  double seconds = 0;
  double secondsOnOriginal = 0;
};

/// Fills in the explanation step by step, so that what was found survives a stop.
/// `mayQuoteSource` allows workarounds that are patches to the user's files.
void explainRepro(const Task &task, const Compile &original, const Bug &bug, const Reduction &reduction,
                  bool mayQuoteSource, Explanation &explanation);

/// Likewise for wrong code, where each program is run too, and "compiles" means that it behaves as it does
/// when built as the `reference` says.
void explainWrongCode(const Task &task, const Bug &bug, const Reference &reference,
                      const Reduction &reduction, bool mayQuoteSource, Explanation &explanation);

/// The sweep and the workarounds for a command that has not been reduced.
Explanation explainCommand(const Task &task, const Compile &original);

} // namespace cushrink
