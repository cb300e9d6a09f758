#pragma once

#include "cushrink/process/run.h"
#include "cushrink/process/tree.h"

#include <map>

namespace cushrink {

/// Holds the samples of one running process tree against its limits.
class Meter {
public:
  /// A runaway compiler takes about 0.5 GB a second, so it overshoots its limit by some 25 MB.
  static constexpr double sampleSeconds = 0.05;

  explicit Meter(Limits limits) : limits_(std::move(limits)) {}

  /// Takes a sample made `waited` seconds after the last. Returns the limit that is passed, if one is.
  std::optional<Ending> add(const TreeUsage &usage, double waited);

  /// Takes what the run has printed since the last call.
  void read(StringRef output);
  std::uint64_t peakBytes() const { return peakBytes_; }
  Blame blame() const;

private:
  Limits limits_;
  double asleep_ = 0;
  /// Of the whole tree: at the last sample, and when the next sign of progress is due.
  double cpuSeconds_ = 0;
  double signDue_ = HUGE_VAL;

  std::uint64_t peakBytes_ = 0;
  std::map<std::string, std::uint64_t> peakOfProgram_;
  /// The program that passed the time limit.
  std::string late_;
};

} // namespace cushrink
