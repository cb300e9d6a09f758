#include "cushrink/reduce/failure_oracle.h"

#include "cushrink/system/log.h"
#include "cushrink/system/parallel.h"

namespace cushrink {
namespace {

/// Up to here a compile is cheap enough to repeat, and to run a second time as a control.
constexpr std::size_t smallBytes = 40'000;

} // namespace

Limits testLimits(const Observation &original, const Limits &users, std::size_t bytes, double patience) {
  // The front end reads about 2 MB a second and needs about 100 bytes for each; these allow four times that.
  const auto size = static_cast<double>(bytes);
  const Kind kind = original.failure ? original.failure->kind : Kind::Crash;
  const auto roomFor = [](std::uint64_t peak) { return 1'000'000'000 + 3 * peak; };
  Limits limits{10 + 3 * original.seconds, roomFor(original.peakBytes)};
  if (kind == Kind::Hang) {
    limits.culprit = {original.blame.program, patience * (0.75 + size / 500'000), users.bytes};
    limits.seconds = std::max(limits.seconds, limits.culprit->seconds);
  }
  if (kind == Kind::OutOfMemory) {
    limits.culprit = {original.blame.program, users.seconds,
                      static_cast<std::uint64_t>(patience * (250e6 + 400 * size))};
    limits.bytes = std::max(roomFor(original.blame.peakBytesOfOthers), limits.culprit->bytes);
  }
  return {std::min(limits.seconds, users.seconds), std::min(limits.bytes, users.bytes), limits.culprit};
}

FailureOracle::FailureOracle(Rig rig, Observation original, Signatures &signatures, Conditions conditions,
                             double patience, Aids aids)
    : rig_(std::move(rig)), original_(std::move(original)), signatures_(signatures),
      conditions_(std::move(conditions)), patience_(patience), aids_(std::move(aids)) {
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

  Answer answer{Verdict::Different, seen.output};
  // A flaky crash may miss in any one layout; and so may the very first text, whose rate is not known.
  constexpr unsigned firstChances = 4;
  const bool mayHaveMissed = isCrash() && seen.result == Result::Compiles;
  bool same = isSame(seen) || (mayHaveMissed && needed_ < layouts_);
  if (!started_ && mayHaveMissed && !aids_.steady)
    same = failsIn(1, seen.seconds < 2 ? firstChances : 1, text, cancel);
  // A slice that crashes elsewhere gets a second look, from the whole command.
  if (!same && crashesAlike(seen)) {
    same = digestOf(text) == aids_.originalDigest ||
           (text.size() <= std::min(smallBytes, adoptedBytes_ / 2) &&
            isSame(rig_.runWhole(text, conditionsFor(text), cancel).observation));
    if (same)
      crashedElsewhere_ = true;
  }
  if (needed_ < layouts_)
    same = same && failsIn(needed_, layouts_, text, cancel);
  answer.verdict = same ? Verdict::Same : Verdict::Different;
  answer.failsOtherwise = seen.failure && !isSame(seen);
  if (seen.failure && seen.failure->file == rig_.command().inputs.front())
    answer.line = seen.failure->line;
  return answer;
}

std::vector<Check> FailureOracle::furtherChecks() {
  const auto answerOf = [](const Observation &seen, bool passes) {
    if (seen.result == Result::NoAnswer)
      return Answer{Verdict::NoAnswer, seen.cause};
    return Answer{passes ? Verdict::Same : Verdict::Different};
  };
  std::vector<Check> checks;
  if (control_)
    checks.emplace_back([=, this](const std::string &text, const std::stop_token &cancel) {
      const Observation seen = control_->run(text, {conditionsFor(text).limits}, cancel);
      return answerOf(seen, seen.result == Result::Compiles);
    });
  for (unsigned layout = 1; layout <= layouts_ && needed_ == layouts_; ++layout)
    checks.emplace_back([=, this](const std::string &text, const std::stop_token &cancel) {
      const Observation seen = rig_.run(text, conditionsFor(text, layout), cancel);
      return answerOf(seen, crashesAlike(seen));
    });
  return checks;
}

unsigned FailureOracle::learnFrom(const std::string &text, unsigned first, unsigned count) {
  std::vector<Observation> runs(count);
  forEachIndex(count, aids_.jobs,
               [&](std::size_t at) { runs[at] = rig_.run(text, conditionsFor(text, first + at)); });
  llvm::erase_if(runs, [&](const Observation &seen) { return !crashesAlike(seen); });
  for (const Observation &seen : runs)
    signatures_.insert(seen.failure->signature);
  return runs.size();
}

void FailureOracle::measureRate(const std::string &text) {
  const unsigned runs = rig_.replays() ? 8 : 4;
  const unsigned failed = learnFrom(text, 1, runs);
  constexpr unsigned steadyLayouts = 2;
  // A later text may fail somewhat less often than this one, but not much.
  layouts_ = failed == runs ? steadyLayouts : runs;
  needed_ = failed == runs ? steadyLayouts : std::max(failed * 2 / 3, 1U);
  if (failed < runs)
    log::info("The failure is flaky: it shows in {} of {} memory layouts", failed, runs);
}

void FailureOracle::findControl(const std::string &text) {
  std::vector<std::optional<Rig>> rigs(aids_.controls.size());
  const auto compiling = firstIndex(rigs.size(), aids_.jobs, [&](std::size_t at) {
    rigs[at] = aids_.controls[at]();
    return rigs[at] && rigs[at]->run(text, {conditionsFor(text).limits}).result == Result::Compiles;
  });
  control_ = compiling ? rigs[*compiling] : std::nullopt;
  if (control_)
    log::detail("Control: {}", llvm::join(control_->command().words(), " "));
}

void FailureOracle::adopt(const std::string &text, const Answer & /*answer*/) {
  if (crashedElsewhere_.exchange(false))
    learnFrom(text, 0, 1);
  started_ = true;
  adoptedBytes_ = text.size();
  filterSeesFailure_ = aids_.filter && isSame(aids_.filter->run(text, conditionsFor(text)));
  if (text.size() > std::min(smallBytes, searchedAt_ / 2))
    return;
  searchedAt_ = text.size();
  if (layouts_ == 0 && isCrash())
    measureRate(text);
  if (!control_)
    findControl(text);
}

} // namespace cushrink
