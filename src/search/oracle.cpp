#include "cushrink/search/oracle.h"

#include "cushrink/search/parsed_text.h"
#include "cushrink/system/error.h"

namespace cushrink {

bool Steering::asksFor(const Pass &pass, const ParsedText &text) const {
  return pass.is(Pass::Repeats) && text.defeatedParser();
}

Steering &Oracle::steering() {
  static Steering plain;
  return plain;
}

Answer insist(const Check &check, const std::string &text, const Runner &runner) {
  constexpr int attempts = 3;
  for (int attempt = 1;; ++attempt) {
    Answer answer = check(text, runner);
    if (answer.verdict != Verdict::NoAnswer || runner.isCancelled())
      return answer;
    if (attempt == attempts)
      throw Error("{}", answer.cause);
  }
}

Answer judge(Oracle &oracle, const std::string &text, const Runner &runner, bool thorough) {
  Answer answer = insist(std::bind_front(&Oracle::test, &oracle), text, runner);
  for (const Check &check : thorough ? oracle.furtherChecks() : std::vector<Check>())
    if (answer.verdict == Verdict::Same)
      answer.verdict = insist(check, text, runner).verdict;
  return answer;
}

} // namespace cushrink
