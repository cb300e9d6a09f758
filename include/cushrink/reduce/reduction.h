#pragma once

#include "cushrink/reduce/schedule.h"
#include "cushrink/reduce/target.h"

namespace cushrink {

struct Repro {
  std::string text;
  /// Its inputs are the repro's files, and it has no folder.
  Command command;
  Dialect dialect;
};

struct ReductionOptions {
  unsigned jobs = 1;
  /// Where an earlier run left off.
  std::optional<Source> resumeFrom;
  Words avoidedNames;
  /// The repro must be renamed even if the reduction is stopped.
  bool mustRename = false;
  /// Called once there is a first repro, which is when a time budget may start to count against the job.
  std::function<void()> started = [] {};
  /// Called with each better repro, which the oracle has accepted but which is not yet verified.
  std::function<void(const Source &, const Command &)> improved = [](const Source &, const Command &) {};
};

struct Reduction {
  Repro repro;
  /// The repro before it was formatted, with the lines that it came from.
  Source source;
  Verification verification;
  /// The mangled name of the function in the original that the compiler was working on, if known.
  std::string suspect;
  /// False if it was stopped before the fixed point.
  bool complete = false;
  std::size_t tokensBefore = 0;
  std::size_t tests = 0;
  std::map<std::string, PassTally> tallies;
};

/// Reduces to a verified repro, or throws. A stop ends it early, with the best repro so far.
Reduction reduce(Target &target, const ReductionOptions &options);

} // namespace cushrink
