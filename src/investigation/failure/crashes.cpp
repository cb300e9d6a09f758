#include "cushrink/investigation/failure/crashes.h"

#include "cushrink/explain/flakiness.h"
#include "cushrink/reduction/answer.h"
#include "cushrink/system/log.h"

#include <bit>

namespace cushrink {

CrashJudge::CrashJudge(Bug &bug, const Tester &tester, bool steady, std::string originalDigest)
    : bug_(bug), tester_(tester), originalDigest_(std::move(originalDigest)) {
  constexpr unsigned strictLayouts = 5;
  needed_ = layouts_ = steady ? strictLayouts : 0;
}

bool CrashJudge::recognises(const std::string &text, const Observation &seen, const Runner &runner) {
  const bool flaky = needed_ < layouts_;
  bool same = bug_.isShownBy(seen) || (bug_.isResembledBy(seen) && isSameCrashElsewhere(text, seen, runner));
  if (same)
    crashSeconds_ = seen.cpuSeconds;
  if (seen.result == Result::Compiles)
    same = layouts_ == 0 ? crashesOnAnotherTry(text, seen, runner) : flaky;
  return same && (!flaky || crashesIn(needed_, layouts_, text, runner));
}

bool CrashJudge::crashesOnAnotherTry(const std::string &text, const Observation &seen, const Runner &runner) {
  // To lose the first text is to lose a fast form, and to lose a candidate only a step.
  constexpr unsigned firstChances = 4, laterChances = 2;
  const bool isFirst =
      adopted_.empty() || (text.size() == adopted_.size() && digestOf(text) == originalDigest_);
  if (!isFirst)
    return (bug_.isFlaky || turnsOutFlaky(seen.cpuSeconds, runner)) &&
           crashesIn(1, laterChances, text, runner);
  const auto crashes = [&](std::size_t at, const Runner &own) {
    return bug_.isResembledBy(tester_.run(text, own, at + 1));
  };
  if (!runner.first(firstChances, crashes))
    return false;
  bug_.isFlaky = true;
  return true;
}

bool CrashJudge::turnsOutFlaky(double secondsInVain, const Runner &runner) {
  constexpr unsigned layouts = 3, growth = 4;
  std::unique_lock lock(mutex_);
  if ((secondsInVain_ += secondsInVain) < patience_ * crashSeconds_ || crashSeconds_ == 0)
    return false;
  patience_ *= growth;
  lock.unlock();
  for (unsigned layout = 1; layout <= layouts && !bug_.isFlaky; ++layout)
    if (tester_.run(adopted_, runner, layout).result == Result::Compiles && !bug_.isFlaky.exchange(true))
      log::info("The failure is flaky, so each test now has further tries");
  return bug_.isFlaky;
}

bool CrashJudge::crashesIn(unsigned needed, unsigned layouts, const std::string &text,
                           const Runner &runner) const {
  for (unsigned layout = 1; needed > 0 && layout + needed <= layouts + 1; ++layout)
    needed -= bug_.isResembledBy(tester_.run(text, runner, layout)) ? 1 : 0;
  return needed == 0;
}

bool CrashJudge::isSameCrashElsewhere(const std::string &text, const Observation &seen,
                                      const Runner &runner) {
  std::unique_lock lock(mutex_);
  const unsigned sightings = ++sightings_[seen.failure->signature];
  lock.unlock();
  learnIfCandidateShowsBoth(text, seen, sightings, runner);
  // Only for a place that keeps coming, and ever more seldom, since the crashes of a different bug would
  // waste these runs.
  if (constexpr unsigned leastSightings = 4;
      !bug_.isShownBy(seen) && sightings >= leastSightings && std::has_single_bit(sightings))
    learnIfOneTextShowsBoth(text, *seen.failure, runner);
  if (bug_.isShownBy(seen))
    return true;
  // A slice gets a second look, from the whole command.
  const bool same =
      digestOf(text) == originalDigest_ ||
      (text.size() <= std::min(smallBytes, adoptedBytes() / 2) &&
       bug_.isShownBy(tester_.replay.runWhole(text, tester_.conditionsFor(text), runner).observation));
  if (same)
    crashedElsewhere_ = true;
  return same;
}

void CrashJudge::learnIfCandidateShowsBoth(const std::string &text, const Observation &seen,
                                           unsigned sightings, const Runner &runner) {
  // To lose a slice costs far more than these runs, but those of a different bug must not each have them.
  constexpr double affordableSeconds = 3;
  constexpr unsigned mostRuns = 10, mostSlices = 6, leastRuns = 2, firstSightings = 3;
  const bool isSlice = text.size() <= adoptedBytes() / 2 && ++slicesLookedInto_ <= mostSlices;
  Conditions randomised = tester_.conditionsFor(text);
  randomised.steady = randomised.oneOfMany = false;
  for (unsigned run = 1; (sightings <= firstSightings && run <= leastRuns) ||
                         (isSlice && run <= mostRuns && run * seen.cpuSeconds < affordableSeconds);
       ++run)
    if (bug_.isShownBy(tester_.replay.run(text, randomised, runner))) {
      bug_.learn(*seen.failure);
      return;
    }
}

void CrashJudge::learnIfOneTextShowsBoth(const std::string &text, const Failure &elsewhere,
                                         const Runner &runner) {
  if (!tester_.replay.isShortcut() || adoptedBytes() > smallBytes)
    return;

  Conditions randomised = tester_.conditionsFor(text);
  randomised.steady = false;
  if (const Observation seen = tester_.replay.runWhole(adopted_, randomised, runner).observation;
      bug_.isResembledBy(seen))
    bug_.learn(*seen.failure);
  if (bug_.likenessOf(elsewhere) < Likeness::Perhaps &&
      bug_.isShownBy(tester_.replay.runWhole(text, randomised, runner).observation))
    bug_.learn(elsewhere);
}

std::vector<Check> CrashJudge::checks() const {
  std::vector<Check> checks;
  for (unsigned layout = 1; layout <= layouts_ && needed_ == layouts_; ++layout)
    checks.emplace_back([layout, this](const std::string &text, const Runner &runner) {
      const Observation seen = tester_.run(text, runner, layout);
      return answerOf(seen, text, bug_.isResembledBy(seen));
    });
  return checks;
}

unsigned CrashJudge::learnFrom(const std::string &text, unsigned first, unsigned count,
                               const Runner &runner) {
  std::vector<Observation> runs(count);
  runner.forEach(count, [&](std::size_t at) { runs[at] = tester_.run(text, runner, first + at); });
  llvm::erase_if(runs, [&](const Observation &seen) { return !bug_.isResembledBy(seen); });
  for (const Observation &seen : runs)
    bug_.learn(*seen.failure);
  return runs.size();
}

void CrashJudge::measureRate(const std::string &text, const Runner &runner) {
  constexpr unsigned cheapRuns = 8, dearRuns = 4, steadyLayouts = 2;
  const unsigned runs = tester_.replay.isShortcut() ? cheapRuns : dearRuns;
  const unsigned failed = learnFrom(text, 1, runs, runner);
  // A later text may fail somewhat less often than this one, but not much.
  layouts_ = failed == runs ? steadyLayouts : runs;
  needed_ = failed == runs ? steadyLayouts : std::max(failed * 2 / 3, 1U);
  if (failed < runs) {
    bug_.isFlaky = true;
    log::info("The failure is flaky: it shows in {} of {} memory layouts", failed, runs);
  }
}

void CrashJudge::adopt(const std::string &text, const Runner &runner) {
  if (crashedElsewhere_.exchange(false))
    learnFrom(text, 0, 1, runner);
  adopted_ = text;
  if (layouts_ == 0 && text.size() <= tinyBytes)
    measureRate(text, runner);
}

} // namespace cushrink
