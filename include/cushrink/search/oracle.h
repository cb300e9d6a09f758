#pragma once

#include "cushrink/language/language.h"

#include <set>

namespace cushrink {

enum class Verdict : std::uint8_t {
  Same,
  Different,
  /// Killed from outside, a full disk, or cancelled: the text may be tested again.
  NoAnswer,
};

/// What a rejected text may lack, by the compiler's errors.
struct MissingNames {
  /// The names that the errors complain of.
  Words named;
  /// Every name on the lines that they point to.
  Words nearby;
  /// The digests of those lines, and of the lines that instantiated them.
  std::set<std::string> blamedLines;
  /// The first error and its line, for the log; empty if the compiler reported none.
  std::string complaint;
  /// The compiler failed, but not in the same way.
  bool failsOtherwise = false;

  bool blames(StringRef line) const { return blamedLines.contains(digestOf(line.trim())); }
};

struct Answer {
  Verdict verdict = Verdict::Different;
  /// For `NoAnswer`.
  std::string cause;
  /// The line of the text where the failure happened, if the compiler says.
  unsigned line = 0;
  MissingNames missing;
  /// The flaws that the compiler itself reported, and the numbers of its warnings.
  Review flaws = {};
  std::set<unsigned> warnings;
  /// It compiles, and does not show the bug.
  bool isSound = false;
  /// The line of the innermost call, if the failure is in the evaluation of a constant expression.
  unsigned evaluatedLine = 0;
};

/// One question about a text. It may be asked from several threads at once.
using Check = std::function<Answer(const std::string &text, const Runner &runner)>;

class ParsedText;

/// What an oracle has to say about the passes that run on request, which are those that reframe or cheapen.
class Steering {
public:
  virtual ~Steering() = default;
  /// As it is, it asks only for what may help the parser.
  virtual bool asksFor(const Pass &pass, const ParsedText &text) const;
  virtual void noteNewRound() {}
  /// The pass has run on this text.
  virtual void noteRun(const Pass & /*pass*/, const ParsedText & /*text*/, bool /*changedIt*/) {}
};

/// Says whether a text still fails as the original does: it must pass `test` and each further check.
class Oracle {
public:
  virtual ~Oracle() = default;
  /// Called from several threads at once.
  virtual Answer test(const std::string &text, const Runner &runner) = 0;

  /// Checks that nearly every text passes once `test` has accepted it, so that they can wait for the last of
  /// a row of edits. They hold until the next `adopt`.
  virtual std::vector<Check> furtherChecks() { return {}; }
  /// Those of them that fail too often to wait for the end of a round.
  virtual std::vector<Check> promptChecks() { return furtherChecks(); }
  virtual Steering &steering();
  /// Called between passes with the text that the next candidates are made from.
  virtual void adopt(const std::string & /*text*/, const Answer & /*answer*/, const Runner & /*runner*/) {}
};

/// Asks until there is an answer. Throws an `Error` with the cause if none comes.
Answer insist(const Check &check, const std::string &text, const Runner &runner);
/// As `insist`, with the oracle's test, and if `thorough` with its further checks.
Answer judge(Oracle &oracle, const std::string &text, const Runner &runner, bool thorough = true);

} // namespace cushrink
