#include "cushrink/reduce/failure_oracle.h"

#include "cushrink/system/log.h"

#include <cmath>

namespace cushrink {
namespace {

/// Up to here a compile is cheap enough to repeat, and to run a second time as a control.
constexpr std::size_t smallBytes = 20'000;
constexpr int firstChances = 6;

} // namespace

Limits testLimits(const Observation &original, const Limits &users, std::size_t bytes, double patience) {
  // The front end reads about 2 MB a second and needs about 100 bytes for each; these allow four times that.
  const double size = static_cast<double>(bytes);
  const Kind kind = original.failure ? original.failure->kind : Kind::Crash;
  const double seconds = kind == Kind::Hang ? patience * (0.75 + size / 500'000) : 10 + 3 * original.seconds;
  const double memory = kind == Kind::OutOfMemory ? patience * (250e6 + 400 * size) : 1e9 + 3 * static_cast<double>(original.peakBytes);
  return {std::min(seconds, users.seconds), std::min(static_cast<std::uint64_t>(memory), users.bytes)};
}

FailureOracle::FailureOracle(Rig rig, Observation original, Conditions conditions, double patience, std::vector<ControlMaker> controls)
    : rig_(std::move(rig)), original_(std::move(original)), conditions_(std::move(conditions)), patience_(patience),
      controlMakers_(std::move(controls)) {}

Conditions FailureOracle::conditionsFor(const std::string &text, bool steady) const {
  // The whole command also reads the prelude, which is about this long.
  constexpr std::size_t preludeBytes = 1'000'000;
  return {testLimits(original_, conditions_.limits, text.size() + (rig_.replays() ? 0 : preludeBytes), patience_), conditions_.match, steady};
}

bool FailureOracle::isSame(const Observation &observation) const {
  return observation.failure && original_.failure && observation.failure->signature == original_.failure->signature;
}

bool FailureOracle::failsWithin(int runs, const std::string &text, const std::stop_token &cancel) const {
  for (int attempt = 0; attempt < runs; ++attempt)
    if (isSame(rig_.run(text, conditionsFor(text, /*steady=*/false), cancel)))
      return true;
  return false;
}

Answer FailureOracle::test(const std::string &text, const std::stop_token &cancel) {
  const Observation seen = rig_.run(text, conditionsFor(text, /*steady=*/true), cancel);
  if (seen.result == Result::NoAnswer)
    return {Verdict::NoAnswer, seen.cause};
  Answer answer{Verdict::Different, seen.output};
  bool same = isSame(seen);
  const bool mayBeFlaky = original_.failure && original_.failure->kind == Kind::Crash;
  // Before the rate is known only the very first text gets more chances: it ought to fail.
  if (!same && seen.result == Result::Compiles && mayBeFlaky && (!steadied_ || searchedAt_ == SIZE_MAX))
    same = failsWithin(measured_ ? chances_ : std::max(1, static_cast<int>(std::min<double>(firstChances, 4 / seen.seconds))), text, cancel);
  else if (same && chances_ > 0 && steadied_)
    same = failsWithin(chances_, text, cancel);
  if (same && control_) {
    const Observation control = control_->run(text, {conditionsFor(text, /*steady=*/true).limits}, cancel);
    if (control.result == Result::NoAnswer)
      return {Verdict::NoAnswer, control.cause};
    same = control.result == Result::Compiles;
  }
  answer.verdict = same ? Verdict::Same : Verdict::Different;
  if (seen.failure && seen.failure->file == rig_.command().inputs.front())
    answer.line = seen.failure->line;
  return answer;
}

void FailureOracle::measureFlakiness(const std::string &text) {
  measured_ = true;
  const int runs = rig_.replays() ? 10 : 4;
  int plain = 0;
  int steady = 0;
  for (int attempt = 0; attempt < runs; ++attempt)
    plain += failsWithin(1, text, {}) ? 1 : 0;
  for (int attempt = 0; attempt < runs && plain < runs; ++attempt)
    steady += isSame(rig_.run(text, conditionsFor(text, /*steady=*/true))) ? 1 : 0;
  if (plain == runs)
    return;
  steadied_ = steady == runs;
  // Enough runs to see a text that fails as often as this one four times in five; rarer ones are not wanted.
  const double rate = (plain + 0.5) / (runs + 1);
  chances_ = std::clamp(static_cast<int>(std::ceil(std::log(0.2) / std::log(1 - rate))), 2, 16);
  log::info("The failure is flaky: {} of {} runs fail, and {} with address randomisation off", plain, runs, steady);
}

void FailureOracle::adopt(const std::string &text, const Answer & /*answer*/) {
  const bool due = text.size() <= std::min(smallBytes, searchedAt_ / 2);
  searchedAt_ = due ? text.size() : std::min(searchedAt_, 2 * smallBytes);
  if (!due)
    return;
  if (!measured_ && original_.failure && original_.failure->kind == Kind::Crash)
    measureFlakiness(text);
  for (auto maker = controlMakers_.begin(); !control_ && maker != controlMakers_.end(); ++maker) {
    std::optional<Rig> rig = (*maker)();
    if (rig && rig->run(text, {conditionsFor(text, /*steady=*/true).limits}).result == Result::Compiles) {
      log::detail("Control: {}", llvm::join(rig->command().words(), " "));
      control_ = std::move(rig);
    }
  }
}

} // namespace cushrink
