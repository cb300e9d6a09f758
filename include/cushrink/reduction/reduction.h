#pragma once

#include "cushrink/reduction/disguise.h"
#include "cushrink/search/schedule.h"

namespace cushrink {

struct ReductionOptions {
  Runner runner;
  /// Given the input in its first form, says where an earlier run left off, if one did.
  std::function<std::optional<Source>(const Source &input)> resume = [](const Source &) {
    return std::nullopt;
  };
  /// With these the repro is disguised, even if the reduction is stopped.
  std::optional<Secrets> secrets;

  /// Called with each better repro, which the oracle has accepted but which is not yet verified.
  std::function<void(const Source &, const Command &)> improved = [](const Source &, const Command &) {};
  /// Called after a stop, before the best repro is verified. It may throw to do without one.
  std::function<void()> stopping = [] {};
  /// A larger text is not worth verifying after a stop, which then ends the reduction without a result.
  std::size_t mostSalvagedTokens = SIZE_MAX;
};

/// What a reduction has cost.
struct Effort {
  std::size_t tokensBefore = 0;
  std::size_t tests = 0;
  std::map<std::string, PassTally> tallies;
};

struct Reduction {
  Repro repro;
  /// The repro before it was formatted, with the lines that it came from.
  Source source;
  Verification verification;
  /// False if it was stopped before the fixed point.
  bool complete = false;
  /// The mangled name of the function in the original that the compiler was working on, if known.
  std::string suspect;
  Effort effort;
  /// The texts on the way, the largest first.
  std::vector<Source> history;
  /// Whether a text of their form is free of the failure and of errors. It serves while the target lasts.
  std::function<bool(const std::string &text, const Runner &)> isCured;
  /// Of the repro.
  std::size_t tokens = 0;
};

/// Reduces to a verified repro, or throws. A stop ends it early, with the best repro so far.
Reduction reduce(const Target &target, const ReductionOptions &options);

} // namespace cushrink
