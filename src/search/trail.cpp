#include "cushrink/search/trail.h"

#include "cushrink/system/log.h"

namespace cushrink {
namespace {

Offset offsetOfLine(StringRef text, unsigned line) {
  std::size_t at = 0;
  for (unsigned number = 1; number < line && at != StringRef::npos; ++number)
    at = text.find('\n', at + (number > 1 ? 1 : 0));
  const std::size_t end = text.find('\n', at + 1);
  return line == 0 || at == StringRef::npos ? noOffset : text.take_front(end).rtrim().size() - 1;
}

} // namespace

std::unique_ptr<ParsedText> Trail::read(Source source, const Answer &answer) const {
  Clues clues{
      settings_.suspect(),  offsetOfLine(source.text, answer.line),          settings_.avoidedNames,
      settings_.inFrontEnd, offsetOfLine(source.text, answer.evaluatedLine), settings_.compileSeconds};
  return std::make_unique<ParsedText>(std::move(source), settings_.language, std::move(clues),
                                      &settings_.runner.stop());
}

void Trail::beginPolishing() {
  polishing_ = true;
  moveTo(read(best_, bestAnswer_), Answer(bestAnswer_));
}

void Trail::adoptCurrent() {
  if (!std::exchange(adopted_, true))
    oracle_.adopt(current_->source().text, answer_, settings_.runner);
}

void Trail::moveTo(std::unique_ptr<ParsedText> text, const Answer &answer) {
  current_ = std::move(text);
  answer_ = answer;
  adopted_ = false;
  if (unchecked_.empty())
    keepIfBest(current_->source(), current_->size(), answer_);
}

void Trail::keepIfBest(const Source &source, std::size_t tokens, const Answer &answer) {
  if (tokens > bestTokens_ && !polishing_)
    return;
  best_ = source;
  bestAnswer_ = answer;
  bestTokens_ = tokens;
  settings_.improved(best_);
}

bool Trail::advance(const Pass &pass, const Finding &finding, bool thorough,
                    llvm::function_ref<void(ParsedText &)> prepare) {
  std::unique_ptr<ParsedText> next = read(current_->source().after(finding.edits), finding.answer);
  std::vector<Check> checks = thorough ? std::vector<Check>() : oracle_.furtherChecks();
  const bool waits = oracle_.promptChecks().size() < checks.size();
  if (waits)
    checks = oracle_.promptChecks();
  const auto fails = [&](std::size_t check, const Runner &runner) {
    // The parse for the next passes brings a review with it, which is what the first check needs.
    if (check == 0)
      prepare(*next);
    return insist(checks[check], next->source().text, runner).verdict != Verdict::Same;
  };
  if (settings_.runner.first(checks.size(), fails))
    return false;
  if (waits && unchecked_.empty())
    unchecked_.push_back({current_->source(), answer_});
  if (waits)
    unchecked_.push_back({next->source(), finding.answer, &pass});
  else
    unchecked_.clear();
  moveTo(std::move(next), finding.answer);
  return true;
}

void Trail::salvage(const Finding &finding, bool thorough) {
  if (thorough || oracle_.furtherChecks().empty())
    keepIfBest(current_->source().after(finding.edits), finding.tokens, finding.answer);
}

const Pass *Trail::checkGains() {
  const std::vector<Gain> gains = std::exchange(unchecked_, {});
  const std::vector<Check> checks = oracle_.furtherChecks();
  const auto holds = [&](const Gain &gain) {
    return !settings_.runner.first(checks.size(), [&](std::size_t check, const Runner &runner) {
      return insist(checks[check], gain.source.text, runner).verdict != Verdict::Same;
    });
  };
  if (gains.empty())
    return nullptr;
  if (holds(gains.back())) {
    keepIfBest(current_->source(), current_->size(), answer_);
    return nullptr;
  }
  const auto faulty = std::partition_point(gains.begin() + 1, gains.end() - 1, holds);
  log::detail("  Back to before {}, checking each of its tests in full", faulty->pass->name);
  moveTo(read(faulty[-1].source, faulty[-1].answer), faulty[-1].answer);
  return faulty->pass;
}

} // namespace cushrink
