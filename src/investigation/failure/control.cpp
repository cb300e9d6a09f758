#include "cushrink/investigation/failure/control.h"

#include "cushrink/reduction/answer.h"
#include "cushrink/system/log.h"

namespace cushrink {

Observation Control::run(const Replay &replay, const std::string &text, const Runner &runner) const {
  return replay.run(text, {.limits = tester_.conditionsFor(text).limits, .oneOfMany = true}, runner);
}

void Control::lookFor(const std::string &text, const Runner &runner) {
  if (found_ || text.size() > searchedAt_ / 2)
    return;
  searchedAt_ = text.size();
  std::vector<std::optional<Replay>> replays(makers_.size());
  const auto compiling = runner.first(replays.size(), [&](std::size_t at, const Runner &own) {
    replays[at] = makers_[at](own);
    return replays[at] && run(*replays[at], text, own).result == Result::Compiles;
  });
  found_ = compiling ? replays[*compiling] : std::nullopt;
  if (found_)
    log::detail("Control: {}", llvm::join(found_->command().words(), " "));
}

std::vector<Check> Control::checks() const {
  if (!found_)
    return {};
  return {[this](const std::string &text, const Runner &runner) {
    const Observation seen = run(*found_, text, runner);
    return answerOf(seen, text, seen.result == Result::Compiles);
  }};
}

} // namespace cushrink
