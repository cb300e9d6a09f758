#pragma once

#include "cushrink/investigation/investigation.h"
#include "cushrink/report/word_filter.h"

namespace cushrink {

/// One `cushrink check`, `sweep` or `reduce`.
struct JobRequest {
  enum class Goal : std::uint8_t { Check, Sweep, Reduce } goal = Goal::Reduce;
  InputRequest input;
  Question question;
  fs::path output;
  /// Otherwise the folder is made only for a repro.
  bool outputIsNamed = false;
  /// In seconds from the start; 0 for none.
  double timeBudget = 0;
  bool sweeps = true;
  bool resumes = false;
  bool archives = false;
  Stopwatch sinceStart;
};

/// The report as it was published, and the filter that all of it must pass.
struct JobResult {
  Report report;
  WordFilter filter;
};

/// Finds the bug, reduces it, explains it and publishes it, as far as the goal asks.
JobResult runJob(const JobRequest &request);
/// Likewise for an input that has been taken already.
JobResult runJob(const JobRequest &request, Input input);

} // namespace cushrink
