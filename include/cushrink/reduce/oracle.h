#pragma once

#include "cushrink/system/text.h"

#include <stop_token>

namespace cushrink {

enum class Verdict : std::uint8_t {
  Same,
  Different,
  /// Killed from outside, a full disk, or cancelled: the text may be tested again.
  NoAnswer,
};

struct Answer {
  Verdict verdict = Verdict::Different;
  /// What the compiler printed; for `NoAnswer`, the cause.
  std::string output;
  /// The line of the text where the failure happened, if the compiler says.
  unsigned line = 0;
  /// The compiler failed, but not in the same way.
  bool failsOtherwise = false;
};

/// One question about a text. It may be asked from several threads at once.
using Check = std::function<Answer(const std::string &text, const std::stop_token &cancel)>;

/// Says whether a text still fails as the original does: it must pass `test` and each further check.
class Oracle {
public:
  virtual ~Oracle() = default;
  /// Called from several threads at once.
  virtual Answer test(const std::string &text, const std::stop_token &cancel) = 0;
  /// Checks that nearly every text passes once `test` has accepted it, so that they can wait for the last of
  /// a row of edits. They hold until the next `adopt`.
  virtual std::vector<Check> furtherChecks() { return {}; }
  /// Called between passes with the text that the next candidates are made from.
  virtual void adopt(const std::string & /*text*/, const Answer & /*answer*/) {}
};

/// Asks until there is an answer. Throws an `Error` with the cause if none comes.
Answer insist(const Check &check, const std::string &text, const std::stop_token &cancel = {});
/// As `insist`, with the oracle's test, and if `thorough` with its further checks.
Answer judge(Oracle &oracle, const std::string &text, bool thorough = true,
             const std::stop_token &cancel = {});

} // namespace cushrink
