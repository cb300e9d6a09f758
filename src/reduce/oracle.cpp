#include "cushrink/reduce/oracle.h"

#include "cushrink/system/error.h"

namespace cushrink {

Answer insist(const Check &check, const std::string &text, const std::stop_token &cancel) {
  constexpr int attempts = 3;
  for (int attempt = 1;; ++attempt) {
    Answer answer = check(text, cancel);
    if (answer.verdict != Verdict::NoAnswer || cancel.stop_requested())
      return answer;
    if (attempt == attempts)
      throw Error("{}", answer.output);
  }
}

Answer judge(Oracle &oracle, const std::string &text, bool thorough, const std::stop_token &cancel) {
  Answer answer = insist(std::bind_front(&Oracle::test, &oracle), text, cancel);
  for (const Check &check : thorough ? oracle.furtherChecks() : std::vector<Check>())
    if (answer.verdict == Verdict::Same)
      answer.verdict = insist(check, text, cancel).verdict;
  return answer;
}

} // namespace cushrink
