#pragma once

#include "cushrink/explain/sweep.h"

namespace cushrink {

/// How often a failure has been seen to happen.
struct Rate {
  int failedRuns = 1;
  int runs = 1;

  bool isFlaky() const { return failedRuns < runs; }
  /// How many runs must compile before "it compiles" is wrong less than once in two hundred times.
  int runsToTrust() const;
};

/// The rate of the failure that `known` has shown, from further runs of the task's command.
/// Makes a dozen runs, or as many as fit in a few seconds. Unless flakiness is `suspected`, it ends once the
/// first few have all failed.
Rate measureRate(const Task &task, const Compile &known, bool suspected = true);

/// A trial that calls a command compiled only after as many runs as the rate needs. The first is under the
/// conditions as they are, and the rest with address randomisation.
TryCommand repeating(const Rate &rate, const Conditions &conditions,
                     std::function<Observation(const Command &, const Conditions &, const Runner &)> once);

} // namespace cushrink
