#include "cushrink/reduce/oracle.h"

#include "cushrink/system/error.h"

namespace cushrink {

Answer insist(Oracle &oracle, const std::string &text, const std::stop_token &cancel) {
  constexpr int attempts = 3;
  for (int attempt = 1;; ++attempt) {
    Answer answer = oracle.test(text, cancel);
    if (answer.verdict != Verdict::NoAnswer || cancel.stop_requested())
      return answer;
    if (attempt == attempts)
      throw Error("{}", answer.output);
  }
}

} // namespace cushrink
