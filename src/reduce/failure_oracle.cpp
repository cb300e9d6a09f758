#include "cushrink/reduce/failure_oracle.h"

#include "cushrink/system/log.h"

namespace cushrink {
namespace {

/// Up to here a compile is cheap enough to repeat, and to run a second time as a control.
constexpr std::size_t smallBytes = 40'000;

} // namespace

Limits testLimits(const Observation &original, const Limits &users, std::size_t bytes, double patience) {
  // The front end reads about 2 MB a second and needs about 100 bytes for each; these allow four times that.
  const auto size = static_cast<double>(bytes);
  const Kind kind = original.failure ? original.failure->kind : Kind::Crash;
  const double seconds = kind == Kind::Hang ? patience * (0.75 + size / 500'000) : 10 + 3 * original.seconds;
  const double memory = kind == Kind::OutOfMemory ? patience * (250e6 + 400 * size)
                                                  : 1e9 + 3 * static_cast<double>(original.peakBytes);
  return {std::min(seconds, users.seconds), std::min(static_cast<std::uint64_t>(memory), users.bytes)};
}

FailureOracle::FailureOracle(Rig rig, Observation original, Conditions conditions, double patience, Aids aids)
    : rig_(std::move(rig)), original_(std::move(original)), conditions_(std::move(conditions)),
      patience_(patience), aids_(std::move(aids)) {
  signatures_.insert(original_.failure.value_or(Failure()).signature);
  constexpr unsigned strictLayouts = 5;
  needed_ = layouts_ = aids_.steady ? strictLayouts : 0;
}

// Only a crash is steadied. Without randomisation the stack has little room, and a runaway recursion that
// takes all memory for the user would end early, as a crash.
Conditions FailureOracle::conditionsFor(const std::string &text, unsigned layout) const {
  return {
      testLimits(original_, conditions_.limits, text.size() + (rig_.replays() ? 0 : preludeBytes), patience_),
      conditions_.match, /*steady=*/isCrash(), layout};
}

bool FailureOracle::isSame(const Observation &observation) const {
  return observation.failure && signatures_.contains(observation.failure->signature);
}

bool FailureOracle::crashesAlike(const Observation &observation) const {
  return isCrash() && observation.failure && looksAlike(*observation.failure, *original_.failure);
}

bool FailureOracle::failsIn(unsigned needed, unsigned layouts, const std::string &text,
                            const std::stop_token &cancel) const {
  for (unsigned layout = 1; needed > 0 && layout + needed <= layouts + 1; ++layout)
    needed -= crashesAlike(rig_.run(text, conditionsFor(text, layout), cancel)) ? 1 : 0;
  return needed == 0;
}

Answer FailureOracle::test(const std::string &text, const std::stop_token &cancel) {
  if (aids_.filter && started_) {
    const Observation quick = aids_.filter->run(text, conditionsFor(text), cancel);
    if (quick.result == Result::OrdinaryError || (quick.result == Result::Compiles && filterSeesFailure_))
      return {Verdict::Different, quick.output};
  }
  const Observation seen = rig_.run(text, conditionsFor(text), cancel);
  if (seen.result == Result::NoAnswer)
    return {Verdict::NoAnswer, seen.cause};
  if (!started_)
    firstCrashedElsewhere_ = crashesAlike(seen) && !isSame(seen);
  Answer answer{Verdict::Different, seen.output};
  // A flaky crash may miss in any one layout; and so may the very first text, whose rate is not known.
  constexpr unsigned firstChances = 4;
  const bool mayHaveMissed = isCrash() && seen.result == Result::Compiles;
  bool same = isSame(seen) || (mayHaveMissed && needed_ < layouts_);
  if (!started_ && mayHaveMissed && !aids_.steady)
    same = failsIn(1, seen.seconds < 2 ? firstChances : 1, text, cancel);
  // The first text is the original's code. A slice that crashes elsewhere gets a second look, from the whole
  // command.
  if (!same && crashesAlike(seen))
    same = !started_ || (text.size() <= std::min(smallBytes, adoptedBytes_ / 2) &&
                         isSame(rig_.runWhole(text, conditionsFor(text), cancel).observation));
  same = same && failsIn(needed_, layouts_, text, cancel);
  if (same && control_) {
    const Observation control = control_->run(text, {conditionsFor(text).limits}, cancel);
    if (control.result == Result::NoAnswer)
      return {Verdict::NoAnswer, control.cause};
    same = control.result == Result::Compiles;
  }
  answer.verdict = same ? Verdict::Same : Verdict::Different;
  if (seen.failure && seen.failure->file == rig_.command().inputs.front())
    answer.line = seen.failure->line;
  return answer;
}

bool FailureOracle::learnFrom(const std::string &text, unsigned layout) {
  const Observation seen = rig_.run(text, conditionsFor(text, layout));
  if (crashesAlike(seen))
    signatures_.insert(seen.failure->signature);
  return crashesAlike(seen);
}

void FailureOracle::measureRate(const std::string &text) {
  const unsigned runs = rig_.replays() ? 8 : 4;
  unsigned failed = 0;
  for (unsigned layout = 1; layout <= runs; ++layout)
    failed += learnFrom(text, layout) ? 1 : 0;
  constexpr unsigned steadyLayouts = 2;
  // A later text may fail somewhat less often than this one, but not much.
  layouts_ = failed == runs ? steadyLayouts : runs;
  needed_ = failed == runs ? steadyLayouts : std::max(failed * 2 / 3, 1U);
  if (failed < runs)
    log::info("The failure is flaky: it shows in {} of {} memory layouts", failed, runs);
}

void FailureOracle::adopt(const std::string &text, const Answer & /*answer*/) {
  // Only a text that was accepted on a second look can have a signature that is not known yet.
  if (isCrash() &&
      (started_ ? text.size() <= std::min(smallBytes, adoptedBytes_ / 2) : firstCrashedElsewhere_))
    learnFrom(text, 0);
  started_ = true;
  adoptedBytes_ = text.size();
  filterSeesFailure_ = aids_.filter && isSame(aids_.filter->run(text, conditionsFor(text)));
  if (text.size() > std::min(smallBytes, searchedAt_ / 2))
    return;
  searchedAt_ = text.size();
  if (layouts_ == 0 && isCrash())
    measureRate(text);
  for (auto maker = aids_.controls.begin(); !control_ && maker != aids_.controls.end(); ++maker) {
    std::optional<Rig> rig = (*maker)();
    if (rig && rig->run(text, {conditionsFor(text).limits}).result == Result::Compiles) {
      log::detail("Control: {}", llvm::join(rig->command().words(), " "));
      control_ = std::move(rig);
    }
  }
}

} // namespace cushrink
