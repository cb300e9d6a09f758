#include "cushrink/investigation/failure/oracle.h"

#include "cushrink/reduction/answer.h"
#include "cushrink/system/regex.h"

namespace cushrink {

FailureOracle::FailureOracle(Bug &bug, Means means)
    : bug_(bug), means_(std::move(means)), control_(means_.controls, means_.tester) {
  if (bug.failure().kind == Kind::Crash)
    crashes_.emplace(bug, means_.tester, means_.steady, means_.originalDigest);
}

Answer FailureOracle::test(const std::string &text, const Runner &runner) {
  if (filterSeesFailure_) {
    const Observation quick = means_.filter->run(text, means_.tester.conditionsFor(text), runner);
    if (quick.result == Result::OrdinaryError || (quick.result == Result::Compiles && *filterSeesFailure_))
      return answerOf(quick, text, false);
  }
  const Observation seen = observe(text, runner);
  if (seen.result == Result::NoAnswer)
    return {Verdict::NoAnswer, seen.cause};
  Answer answer =
      answerOf(seen, text, crashes_ ? crashes_->recognises(text, seen, runner) : bug_.isShownBy(seen));
  if (seen.failure && seen.failure->file == means_.tester.replay.command().inputs.front())
    answer.line = seen.failure->line;
  if (answer.verdict != Verdict::Same || !StringRef(bug_.failure().message).contains("constant"))
    return answer;
  // Whatever stops an evaluation gives the same error, and only the first note says what it was.
  static const Regex note(R"(\(\d+\): note #(\d+))"),
      call(R"((?m)^(.*)\((\d+)\): note #\d+-D: called from:)");
  unsigned obstacle = 0;
  if (const std::vector<StringRef> found = note.search(seen.output); !found.empty())
    found[1].getAsInteger(10, obstacle);
  if (unsigned first = UINT_MAX; !obstacle_.compare_exchange_strong(first, obstacle) && first != obstacle)
    answer.verdict = Verdict::Different;
  if (const std::vector<StringRef> found = call.search(seen.output);
      !found.empty() && found[1] == seen.failure->file)
    found[2].getAsInteger(10, answer.evaluatedLine);
  return answer;
}

std::vector<Check> FailureOracle::furtherChecks() {
  std::vector<Check> checks = control_.checks();
  if (crashes_)
    llvm::append_range(checks, crashes_->checks());
  return checks;
}

std::vector<Check> FailureOracle::promptChecks() {
  return bug_.failure().kind == Kind::Diagnostic ? furtherChecks() : std::vector<Check>();
}

std::size_t FailureOracle::mostControlledBytes() const {
  // An error can turn into a deserved one with any edit but a slice, which is all that a larger text gets.
  constexpr std::size_t ofAnError = 1'000'000;
  return bug_.failure().kind == Kind::Diagnostic ? ofAnError : smallBytes;
}

void FailureOracle::adopt(const std::string &text, const Answer & /*answer*/, const Runner &runner) {
  if (crashes_)
    crashes_->adopt(text, runner);
  if (means_.filter)
    filterSeesFailure_ = bug_.isShownBy(means_.filter->run(text, means_.tester.conditionsFor(text), runner));
  if (text.size() <= mostControlledBytes())
    control_.lookFor(text, runner);
}

} // namespace cushrink
