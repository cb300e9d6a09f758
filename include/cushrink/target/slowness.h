#pragma once

#include "cushrink/compiler/replay.h"
#include "cushrink/search/oracle.h"

#include <atomic>

namespace cushrink {

/// Judges the texts of a compile that takes too long. An endless one passes any limit. One that is slow in
/// proportion to its code would lose the failure as it shrinks, so it gets a marked knob, and then counts as
/// slow if it passes a short limit at some setting of that.
class Slowness {
public:
  struct Run {
    /// It has no failure unless the text counts as slow.
    Observation seen;
    /// By how much the knob was multiplied.
    unsigned scale = 1;
  };

  Slowness(const Replay &replay, const Lexer &lexer) : replay_(replay), lexer_(lexer) {}

  /// `conditions` limit the culprit.
  Run run(const std::string &text, const Conditions &conditions, const Runner &runner);
  /// As in `Oracle`.
  void adopt(const std::string &text, const Answer &answer, const Conditions &conditions,
             const Runner &runner);
  bool wantsKnob() const { return nearMiss_ && knob_ != Knob::Marked; }

private:
  Observation runAt(const Tokens &tokens, unsigned scale, double seconds, double ratio, Conditions conditions,
                    const Runner &runner) const;
  /// For the first text with a mark.
  Run proveKnob(const Tokens &tokens, const Conditions &conditions, const Runner &runner) const;
  Run raiseUntilSlow(const Tokens &tokens, const Conditions &conditions, const Runner &runner) const;

  const Replay &replay_;
  const Lexer &lexer_;
  /// A text has compiled in little less than the limit, as none does near an endless one.
  std::atomic<bool> nearMiss_ = false;

  /// The rest is of the adopted text.
  enum class Knob : std::uint8_t { Unknown, None, Marked } knob_ = Knob::Unknown;
  unsigned scale_ = 1;
  double leadInSeconds_ = 0;
  /// The culprit's time without scaling. A test must take twice that, which only a working knob can give.
  double unscaledSeconds_ = 0;
  /// The culprit must take this many times as long as the steps before it, or else those would be the first
  /// to pass the user's limit. It only rises.
  double ratio_ = 0.5;
};

} // namespace cushrink
