#pragma once

#include "cushrink/report/report.h"
#include "cushrink/target/launch/finding.h"
#include "options.h"

namespace cushrink {

/// What `--wrong-code` adds to `check` and `reduce`.
class WrongCodeJob {
public:
  /// Looks for the launch that goes wrong, and says in the report what it has found.
  WrongCodeJob(const Options &options, const Task &task, Report &report);

  /// Null if there is nothing to reduce.
  std::unique_ptr<Target> target();
  /// Where no launch shows a difference: compares what the whole program prints.
  void judgeWhole();
  void explain(const Bug &bug, const Reduction &reduction);

private:
  void describe(const WrongLaunch &wrong);
  void setReferences(std::vector<Reference> references);
  std::unique_ptr<Target> wholeTarget();

  const Options &options_;
  const Task &task_;
  Report &report_;
  std::vector<Reference> given_;
  ProgramRun how_;
  std::optional<LaunchSearch> search_;
  /// The repro is a program of one launch, and not what is left of the user's.
  bool replays_ = false;
};

} // namespace cushrink
