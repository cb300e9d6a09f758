#include "cushrink/investigation/costly/oracle.h"

namespace cushrink {

CostlyOracle::CostlyOracle(Bug &bug, Means means, const Lexer &lexer, const Limits &users)
    : FailureOracle(bug, std::move(means)),
      disproportion_(means_.tester.replay, lexer, Resource(bug.failure().kind), users) {}

Observation CostlyOracle::observe(const std::string &text, const Runner &runner) {
  const auto [seen, scale] = disproportion_.run(text, means_.tester.conditionsFor(text), runner);
  if (const std::scoped_lock lock(mutex_); seen.failure)
    costs_[digestOf(text)] = {scale, seen.leadInSeconds, seen.cpuSeconds};
  return seen;
}

Disproportion::Cost CostlyOracle::costOf(const std::string &text) const {
  const std::scoped_lock lock(mutex_);
  const auto found = costs_.find(digestOf(text));
  return found != costs_.end() ? found->second : Disproportion::Cost();
}

std::size_t CostlyOracle::mostControlledBytes() const {
  // The control of a slow compile is mostly slow too.
  constexpr double dearSeconds = 3;
  return leadIn_ > dearSeconds ? 0 : bug_.failure().kind == Kind::Hang ? tinyBytes / 4 : smallBytes;
}

void CostlyOracle::adopt(const std::string &text, const Answer &answer, const Runner &runner) {
  const Disproportion::Cost cost = costOf(text);
  leadIn_ = cost.leadInSeconds;
  disproportion_.adopt(text, cost, means_.tester.conditionsFor(text), runner);
  FailureOracle::adopt(text, answer, runner);
}

bool CostlyOracle::asksFor(const Pass &pass, const ParsedText &text) const {
  // From here on making the tests cheaper gains more than making the text smaller.
  constexpr double dearLeadInSeconds = 0.7;
  if (pass.is(Pass::Reframes))
    return disproportion_.wantsKnob(loweredCount_) && text.size() < knobWaitsFor_;
  // A count that has stalled the parser goes on down, until a knob is cheap to prove.
  return (pass.is(Pass::Repeats) && text.strainedParser()) ||
         (pass.is(Pass::Repeats) && loweredCount_ && disproportion_.wantsKnob(true)) ||
         costOf(text.source().text).leadInSeconds > dearLeadInSeconds;
}

void CostlyOracle::noteRun(const Pass &pass, const ParsedText &text, bool changedIt) {
  loweredCount_ = loweredCount_ || (pass.is(Pass::Repeats) && changedIt && text.strainedParser());
  // A proof takes several whole tests, and a text that has hardly shrunk would fail it again.
  if (pass.is(Pass::Reframes))
    knobWaitsFor_ = text.size() / 5 * 4;
}

} // namespace cushrink
