#pragma once

#include "cushrink/explain/workarounds.h"
#include "cushrink/target/differential.h"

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

/// Fills in the explanation step by step, so that what was found survives a stop.
/// `mayQuoteSource` allows workarounds that are patches to the user's files. Once one is verified, no long
/// compile is begun that would end after `seconds`.
void explainRepro(const Task &task, const Compile &original, const Bug &bug, const Reduction &reduction,
                  bool mayQuoteSource, double seconds, Explanation &explanation);

/// Judges a command by running what it builds: "compiles" means that this behaves as the `reference` build
/// does.
Trial runningTrial(const Task &task, const Bug &bug, const Reference &reference, const ProgramRun &how);

/// As `explainRepro`, for wrong code. `how` is for the repro, and `tryOriginal` judges the user's program.
void explainWrongCode(const Task &task, const Bug &bug, const Reduction &reduction, const ProgramRun &how,
                      const Trial &tryOriginal, bool mayQuoteSource, Explanation &explanation);

/// The sweep and the workarounds for a command that has not been reduced.
Explanation explainCommand(const Task &task, const Compile &original);

} // namespace cushrink
