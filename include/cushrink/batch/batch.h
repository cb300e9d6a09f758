#pragma once

#include "cushrink/batch/intake.h"

namespace cushrink {

/// One `cushrink batch` or `merge`.
struct BatchRequest {
  fs::path output;
  Conditions conditions;
  Runner runner;
  /// As --toolkit names it; empty for each compile's own.
  std::string toolkit;
  bool anonymous = false;
  /// An earlier summary; empty for the output folder's own.
  fs::path baseline;
  /// Whether a known bug is a failed test in junit.xml.
  bool knownFail = false;
  /// For each `cushrink reduce`, apart from -o, -j and --time-budget.
  Words reduceOptions;
  std::optional<Shard> shard;
  /// With these, the reductions run on Slurm.
  std::optional<Words> sbatchOptions;
  /// In seconds from the start; 0 for none.
  double timeBudget = 0;
  Stopwatch sinceStart;
};

/// Each writes its result to the output folder, and returns the summary.
Json reduceBatch(const fs::path &input, const BatchRequest &request);
/// Without `folders`, the shards have shared the output folder.
Json mergeBatches(std::vector<fs::path> folders, const BatchRequest &request);

} // namespace cushrink
