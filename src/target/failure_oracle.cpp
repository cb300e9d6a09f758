#include "cushrink/target/failure_oracle.h"

#include "cushrink/system/log.h"
#include "cushrink/target/answer.h"

#include <bit>

namespace cushrink {
namespace {

/// Up to here a compile is cheap enough to run a second time, as a control; and to run many times.
constexpr std::size_t smallBytes = 40'000, tinyBytes = 10'000;
/// A larger text is only sliced, which makes no error a deserved one.
constexpr std::size_t mostGuardedBytes = 1'000'000;
/// From here on the first test would cost more than a dozen slices.
constexpr std::size_t leastPresumedBytes = 200'000;

/// A lead-in of this length is not gone through for a first test or a control.
constexpr double dearSeconds = 3;

bool hasLeadIn(const Failure &failure) { return failure.kind == Kind::Hang && failure.stage == Stage::Ptxas; }

} // namespace

Limits testLimits(const Observation &original, const Limits &users, std::size_t bytes, double patience) {
  // What any small compile is given, and how many times the original's cost is added to that.
  constexpr double leastSeconds = 10;
  constexpr std::uint64_t leastBytes = 1'000'000'000;
  constexpr unsigned margin = 3;
  // What the culprit is given. The front end reads about 2 MB a second and needs about 100 bytes for each;
  // these allow four times that.
  constexpr double culpritSeconds = 0.5, readPerSecond = 500'000, culpritBytes = 250e6, bytesPerByte = 400;
  const auto size = static_cast<double>(bytes);
  const Kind kind = original.failure ? original.failure->kind : Kind::Crash;
  const auto roomFor = [](std::uint64_t peak) { return leastBytes + margin * peak; };
  Limits limits{leastSeconds + margin * original.seconds, roomFor(original.peakBytes)};
  // An assembler reads no headers, and takes a hundredth of a second and 30 MB on a small kernel.
  constexpr double assemblersSeconds = 0.25, assemblersBytes = 100e6;
  const bool assembles = original.failure && original.failure->stage == Stage::Ptxas;
  if (kind == Kind::Hang) {
    const double least = assembles ? assemblersSeconds : culpritSeconds;
    limits.culprit = {original.blame.program, patience * (least + size / readPerSecond), users.bytes};
    limits.seconds = std::max(limits.seconds, limits.culprit->seconds);
  }
  if (kind == Kind::OutOfMemory) {
    limits.culprit = {original.blame.program, users.seconds,
                      static_cast<std::uint64_t>(
                          patience * ((assembles ? assemblersBytes : culpritBytes) + bytesPerByte * size))};
    limits.bytes = std::max(roomFor(original.blame.peakBytesOfOthers), limits.culprit->bytes);
  }
  return {std::min(limits.seconds, users.seconds), std::min(limits.bytes, users.bytes), limits.culprit};
}

FailureOracle::FailureOracle(Replay replay, Observation original, Bug &bug, Conditions conditions,
                             double patience, const Lexer &lexer, Aids aids)
    : replay_(std::move(replay)), original_(std::move(original)), bug_(bug),
      conditions_(std::move(conditions)), patience_(patience), aids_(std::move(aids)),
      disproportion_(replay_, lexer, Resource(bug.failure().kind), conditions_.limits) {
  constexpr unsigned strictLayouts = 5;
  needed_ = layouts_ = aids_.steady ? strictLayouts : 0;
}

// Only a crash is steadied. Without randomisation the stack has little room, and a runaway recursion that
// takes all memory for the user would end early, as a crash.
Conditions FailureOracle::conditionsFor(const std::string &text, unsigned layout) const {
  return {testLimits(original_, conditions_.limits, text.size() + (replay_.isShortcut() ? 0 : preludeBytes),
                     patience_),
          conditions_.match,
          /*steady=*/isCrash(),
          layout,
          {},
          /*oneOfMany=*/true};
}

bool FailureOracle::crashesAlike(const Observation &observation) const {
  return isCrash() && bug_.isResembledBy(observation);
}

bool FailureOracle::failsIn(unsigned needed, unsigned layouts, const std::string &text,
                            const Runner &runner) const {
  for (unsigned layout = 1; needed > 0 && layout + needed <= layouts + 1; ++layout)
    needed -= crashesAlike(replay_.run(text, conditionsFor(text, layout), runner)) ? 1 : 0;
  return needed == 0;
}

void FailureOracle::learnOfStranger(const std::string &text, const Failure &stranger, const Runner &runner) {
  if (!replay_.isShortcut() || smallAdopted_.empty())
    return;
  // Only one that keeps coming, and ever more seldom, since the crashes of a different bug would waste these
  // runs.
  constexpr unsigned leastSightings = 4;
  std::unique_lock lock(mutex_);
  const unsigned sightings = ++sightings_[stranger.signature];
  lock.unlock();
  if (sightings < leastSightings || !std::has_single_bit(sightings))
    return;
  Conditions randomised = conditionsFor(text);
  randomised.steady = false;
  if (const Observation seen = replay_.runWhole(smallAdopted_, randomised, runner).observation;
      crashesAlike(seen))
    bug_.learn(*seen.failure);
  if (bug_.likenessOf(stranger) < Likeness::Perhaps &&
      bug_.isShownBy(replay_.runWhole(text, randomised, runner).observation))
    bug_.learn(stranger);
}

bool FailureOracle::isSameCrashElsewhere(const std::string &text, const Observation &seen,
                                         const Runner &runner) {
  learnOfStranger(text, *seen.failure, runner);
  if (bug_.isShownBy(seen))
    return true;
  // A slice gets a second look, from the whole command.
  const bool same = digestOf(text) == aids_.originalDigest ||
                    (text.size() <= std::min(smallBytes, adoptedBytes_ / 2) &&
                     bug_.isShownBy(replay_.runWhole(text, conditionsFor(text), runner).observation));
  if (same)
    crashedElsewhere_ = true;
  return same;
}

Answer FailureOracle::test(const std::string &text, const Runner &runner) {
  if (aids_.filter && started_) {
    const Observation quick = aids_.filter->run(text, conditionsFor(text), runner);
    if (quick.result == Result::OrdinaryError || (quick.result == Result::Compiles && filterSeesFailure_))
      return answerOf(quick, text, false);
  }
  const auto [seen, scale] = bug_.failure().isEndless()
                                 ? disproportion_.run(text, conditionsFor(text), runner)
                                 : Disproportion::Run{replay_.run(text, conditionsFor(text), runner)};
  if (seen.result == Result::NoAnswer)
    return {Verdict::NoAnswer, seen.cause};

  // A flaky crash may miss in any one layout; and so may the very first text, whose rate is not known.
  constexpr unsigned firstChances = 4;
  constexpr double quickSeconds = 2;
  const bool mayHaveMissed = isCrash() && seen.result == Result::Compiles;
  const bool known = bug_.isShownBy(seen);
  bool same = known || (mayHaveMissed && needed_ < layouts_);
  if ((!started_ || (text.size() == adoptedBytes_ && digestOf(text) == aids_.originalDigest)) &&
      mayHaveMissed && !aids_.steady)
    same = failsIn(1, seen.seconds < quickSeconds ? firstChances : 1, text, runner);
  same = same || (crashesAlike(seen) && isSameCrashElsewhere(text, seen, runner));
  if (needed_ < layouts_)
    same = same && failsIn(needed_, layouts_, text, runner);
  Answer answer = answerOf(seen, text, same);
  answer.learnt = same && !known;
  answer.leadInSeconds = bug_.failure().isEndless() ? seen.leadInSeconds : 0;
  answer.scale = scale;
  if (seen.failure && seen.failure->file == replay_.command().inputs.front())
    answer.line = seen.failure->line;
  return answer;
}

std::optional<Answer> FailureOracle::presumption(const std::string &text) {
  const double leadIn = hasLeadIn(bug_.failure()) ? original_.seconds - conditions_.limits.seconds : 0;
  // An error needs the whole text to find its control, and a runaway to find the room that a test must be
  // given.
  const bool isDear =
      leadIn > dearSeconds || (text.size() >= leastPresumedBytes && !bug_.failure().isEndless());
  if (!aids_.likelyFaithful || !isDear || bug_.failure().kind == Kind::Diagnostic ||
      digestOf(text) != aids_.originalDigest)
    return std::nullopt;
  // System headers keep their warnings to themselves, so the original's output tells only of errors.
  Answer answer{Verdict::Same};
  answer.leadInSeconds = leadIn;
  answer.flaws.fill(UINT_MAX);
  countOf(answer.flaws, Flaw::Error) =
      llvm::count_if(original_.messages, std::mem_fn(&Message::rejectsSource));
  return answer;
}

std::vector<Check> FailureOracle::furtherChecks() {
  std::vector<Check> checks;
  if (control_)
    checks.emplace_back([=, this](const std::string &text, const Runner &runner) {
      const Observation seen =
          control_->run(text, {.limits = conditionsFor(text).limits, .oneOfMany = true}, runner);
      return answerOf(seen, text, seen.result == Result::Compiles);
    });
  for (unsigned layout = 1; layout <= layouts_ && needed_ == layouts_; ++layout)
    checks.emplace_back([=, this](const std::string &text, const Runner &runner) {
      const Observation seen = replay_.run(text, conditionsFor(text, layout), runner);
      return answerOf(seen, text, crashesAlike(seen));
    });
  return checks;
}

std::vector<Check> FailureOracle::promptChecks() {
  return bug_.failure().kind == Kind::Diagnostic ? furtherChecks() : std::vector<Check>();
}

unsigned FailureOracle::learnFrom(const std::string &text, unsigned first, unsigned count,
                                  const Runner &runner) {
  std::vector<Observation> runs(count);
  runner.forEach(
      count, [&](std::size_t at) { runs[at] = replay_.run(text, conditionsFor(text, first + at), runner); });
  llvm::erase_if(runs, [&](const Observation &seen) { return !crashesAlike(seen); });
  for (const Observation &seen : runs)
    bug_.learn(*seen.failure);
  return runs.size();
}

void FailureOracle::measureRate(const std::string &text, const Runner &runner) {
  constexpr unsigned cheapRuns = 8, dearRuns = 4;
  const unsigned runs = replay_.isShortcut() ? cheapRuns : dearRuns;
  const unsigned failed = learnFrom(text, 1, runs, runner);
  constexpr unsigned steadyLayouts = 2;
  // A later text may fail somewhat less often than this one, but not much.
  layouts_ = failed == runs ? steadyLayouts : runs;
  needed_ = failed == runs ? steadyLayouts : std::max(failed * 2 / 3, 1U);
  if (failed < runs)
    log::info("The failure is flaky: it shows in {} of {} memory layouts", failed, runs);
}

void FailureOracle::findControl(const std::string &text, const Runner &runner) {
  std::vector<std::optional<Replay>> replays(aids_.controls.size());
  const auto compiling = runner.first(replays.size(), [&](std::size_t at, const Runner &own) {
    replays[at] = aids_.controls[at](own);
    return replays[at] &&
           replays[at]->run(text, {.limits = conditionsFor(text).limits, .oneOfMany = true}, own).result ==
               Result::Compiles;
  });
  control_ = compiling ? replays[*compiling] : std::nullopt;
  if (control_)
    log::detail("Control: {}", llvm::join(control_->command().words(), " "));
}

void FailureOracle::adopt(const std::string &text, const Answer &answer, const Runner &runner) {
  if (crashedElsewhere_.exchange(false))
    learnFrom(text, 0, 1, runner);
  started_ = true;
  adoptedBytes_ = text.size();
  smallAdopted_ = text.size() <= smallBytes ? text : "";
  const bool hangs = bug_.failure().kind == Kind::Hang;
  if (bug_.failure().isEndless())
    disproportion_.adopt(text, answer, conditionsFor(text), runner);
  filterSeesFailure_ = aids_.filter && bug_.isShownBy(aids_.filter->run(text, conditionsFor(text), runner));
  // An error can turn into a deserved one with any edit, so its control is needed from the start.
  const bool guardsError = bug_.failure().kind == Kind::Diagnostic && text.size() <= mostGuardedBytes;
  if (layouts_ == 0 && isCrash() && text.size() <= tinyBytes)
    measureRate(text, runner);
  // The control of a slow compile is mostly slow too.
  const std::size_t mostBytes = guardsError ? mostGuardedBytes : hangs ? tinyBytes / 4 : smallBytes;
  if (control_ || answer.leadInSeconds > dearSeconds || text.size() > std::min(mostBytes, searchedAt_ / 2))
    return;
  searchedAt_ = text.size();
  findControl(text, runner);
}

} // namespace cushrink
