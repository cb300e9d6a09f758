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
};

/// Says whether a text still fails as the original does. `test` is called from several threads at once.
class Oracle {
public:
  virtual ~Oracle() = default;
  virtual Answer test(const std::string &text, const std::stop_token &cancel) = 0;
  /// Called between passes with the text that the next candidates are made from.
  virtual void adopt(const std::string & /*text*/, const Answer & /*answer*/) {}
};

/// Tests the text until there is an answer. Throws an `Error` with the cause if none comes.
Answer insist(Oracle &oracle, const std::string &text, const std::stop_token &cancel = {});

} // namespace cushrink
