#pragma once

#include "cushrink/compiler/run/replay.h"
#include "cushrink/investigation/costly/resource.h"
#include "cushrink/search/oracle.h"

#include <atomic>

namespace cushrink {

/// Judges the texts of a compile that takes too much time or memory. An endless one passes any limit. One
/// that is costly in proportion to its code would lose the failure as it shrinks, so it gets a marked knob,
/// and then counts as costly if it passes a low limit at some setting of that.
class Disproportion {
public:
  struct Run {
    /// It has no failure unless the text counts as costly.
    Observation seen;
    /// By how much the knob was multiplied.
    unsigned scale = 1;
  };

  /// What the run of a text that is costly has shown.
  struct Cost {
    unsigned scale = 1;
    double leadInSeconds = 0;
    double cpuSeconds = 0;
  };

  Disproportion(const Replay &replay, const Lexer &lexer, Resource resource, const Limits &users)
      : replay_(replay), lexer_(lexer), resource_(resource),
        leastBytesPerSecond_(static_cast<double>(users.bytes) / users.seconds) {}

  /// `conditions` limit the culprit.
  Run run(const std::string &text, const Conditions &conditions, const Runner &runner);
  /// As in `Oracle`.
  void adopt(const std::string &text, const Cost &cost, const Conditions &conditions, const Runner &runner);
  bool wantsKnob(bool isLikely) const { return (nearMiss_ || isLikely) && knob_ != Knob::Marked; }

private:
  /// The culprit may use `allowed` of the resource.
  Observation runAt(const Tokens &tokens, unsigned scale, double allowed, double ratio, Conditions conditions,
                    const Runner &runner) const;
  Observation runUnscaled(const Tokens &tokens, const Conditions &conditions, const Runner &runner) const;
  /// What a text with a knob must pass, if it uses `unscaled` without scaling.
  double thresholdFor(double unscaled, const Conditions &conditions) const;
  /// For the first text with a mark.
  Run proveKnob(const Tokens &tokens, const Conditions &conditions, const Runner &runner) const;
  Run raiseUntilCostly(const Tokens &tokens, const Conditions &conditions, const Runner &runner) const;

  const Replay &replay_;
  const Lexer &lexer_;
  const Resource resource_;
  /// Memory that grows more slowly would pass the user's time limit first.
  const double leastBytesPerSecond_;
  /// A text has compiled with little less than the limit, as none does near an endless one.
  std::atomic<bool> nearMiss_ = false;

  /// The rest is of the adopted text.
  enum class Knob : std::uint8_t { Unknown, None, Marked } knob_ = Knob::Unknown;
  unsigned scale_ = 1;
  double leadInSeconds_ = 0;
  double cpuSeconds_ = 0;
  /// What the culprit uses without scaling. A test must take twice that, which only a working knob can give.
  double unscaled_ = 0;
  /// A slow culprit must take this many times as long as the steps before it, or else those would be the
  /// first to pass the user's limit. It only rises.
  double ratio_ = 0.5;
};

} // namespace cushrink
