#include "cushrink/investigation/failure/target.h"

#include "cushrink/reduction/validity.h"

namespace cushrink {

namespace {

/// What any small compile is given, and how many times the original's cost is added to that.
constexpr double secondsOfAnyTest = 10;
constexpr std::uint64_t bytesOfAnyTest = 1'000'000'000;
constexpr unsigned timesTheOriginal = 3;

} // namespace

std::uint64_t FailureTarget::roomFor(std::uint64_t peakBytes) {
  return bytesOfAnyTest + timesTheOriginal * peakBytes;
}

Limits FailureTarget::testLimits(std::size_t /*bytes*/, double /*patience*/) const {
  const Limits &users = task.conditions.limits;
  return {std::min(secondsOfAnyTest + timesTheOriginal * original.observation.seconds, users.seconds),
          std::min(roomFor(original.observation.peakBytes), users.bytes)};
}

FailureOracle::Means FailureTarget::meansOf(Replay replay, double patience) const {
  const std::size_t unseenBytes = replay.isShortcut() ? 0 : preludeBytes;
  // Only a crash is steadied. Without randomisation the stack has little room, and a runaway recursion that
  // takes all memory for the user would end early, as a crash.
  return {{std::move(replay), [this, patience, unseenBytes](const std::string &text) {
             return Conditions{.limits = testLimits(text.size() + unseenBytes, patience),
                               .match = task.conditions.match,
                               .steady = bug->failure().kind == Kind::Crash,
                               .oneOfMany = true};
           }}};
}

std::unique_ptr<Oracle> FailureTarget::oracleFor(FailureOracle::Means means,
                                                 const Language & /*language*/) const {
  return std::make_unique<FailureOracle>(*bug, std::move(means));
}

std::optional<Setup> FailureTarget::setup(const Approach &approach) const {
  std::optional<Setup> setup = setupOf(tactics_.form(approach.form, task, original), approach);
  // The first form is the text that has just failed, less its line markers. An error is known by more than
  // the original shows, and so is a limit that is passed after other steps.
  constexpr std::size_t dearBytes = 300'000;
  if (setup && approach.form == 0 && setup->preprocessed && setup->source.text.size() > dearBytes &&
      bug->failure().kind != Kind::Diagnostic &&
      (!isJudgedByLimit() || bug->failure().stage == Stage::Cicc)) {
    Answer &answer = setup->presumed.emplace(answerOf(original.observation, "", /*same=*/true));
    // The user's flags may have hidden these warnings.
    countOf(answer.flaws, Flaw::UninitialisedRead) = countOf(answer.flaws, Flaw::MissingReturn) = UINT_MAX;
  }
  return setup;
}

std::optional<Setup> FailureTarget::plainerSetup(const Source &source, const Setup &reduced,
                                                 const Approach &approach) const {
  Form before{source, reduced.command, reduced.language};
  std::optional<Form> form = tactics_.plainerForm(before, task, bug->failure());
  if (reduced.preprocessed)
    before.test = Replay(before.command);
  // With nothing left that accepts it, valid code would slide to code that every compiler rejects.
  if (form && !isAcceptedElsewhere(*form) && isAcceptedElsewhere(before))
    return std::nullopt;
  return setupOf(std::move(form), approach);
}

std::optional<Setup> FailureTarget::setupOf(std::optional<Form> form, const Approach &approach) const {
  if (!form)
    return std::nullopt;
  const bool preprocessed = form->test || form->filter;
  const bool mayRepeat = approach.setbacks < setbacksAllowed() || (form->test && approach.setbacks == 0);
  // Once a fast result has not held, only the whole command is trusted.
  if (approach.setbacks > setbacksAllowed()) {
    form->filter = form->filter ? form->filter : form->test;
    form->test.reset();
  }
  // Each setback gives a hang or a runaway this many times the room to show itself.
  constexpr double patiencePerSetback = 4;
  FailureOracle::Means means =
      meansOf(form->test.value_or(Replay(form->command)), std::pow(patiencePerSetback, approach.setbacks));
  means.filter = form->filter;
  means.controls = controlMakers(*form, preprocessed);
  means.steady = approach.steadier;
  means.originalDigest = digestOf(form->source.text);

  const bool slow = form->filter || !form->test || isJudgedByLimit();
  auto oracle = std::make_unique<ValidityOracle>(oracleFor(std::move(means), *form->language), form->language,
                                                 slow, original.observation);
  return Setup{std::move(form->source), form->command, form->language, preprocessed,
               std::move(oracle),       mayRepeat};
}

std::string FailureTarget::findSuspect() const {
  const Failure &failure = bug->failure();
  if (!failure.function.empty() || failure.line != 0)
    return failure.function;
  return tactics_.suspectOf(task, original, testLimits(original.inputBytes(), 1));
}

bool FailureTarget::survives(const Repro &repro, bool quickly, const Runner &runner) const {
  constexpr double patience = 2;
  const auto testOnce = [&](const Replay &replay) {
    return oracleFor(meansOf(replay, patience), *repro.language)->test(repro.text, runner);
  };
  // The shortcut's prelude was made under other flags, so its errors say nothing.
  const auto shortcut = quickly ? shortcutFor(repro, runner) : std::nullopt;
  Answer answer = shortcut ? testOnce(*shortcut) : Answer();
  if (!shortcut || !answer.missing.complaint.empty() || answer.missing.failsOtherwise)
    answer = testOnce(Replay(repro.command));
  return answer.verdict == Verdict::Same &&
         std::cmp_less_equal(
             countOf(answer.flaws, Flaw::Error),
             llvm::count_if(original.observation.messages, std::mem_fn(&Message::rejectsSource)));
}

Verification FailureTarget::verify(const Repro &repro, const Approach &approach) const {
  constexpr int runsForRate = 16;
  // Only crashes are known to be flaky, and only a small text is cheap enough to compile many times over.
  constexpr std::size_t mostRepeatedBytes = 100'000;
  const bool repeats = bug->failure().kind == Kind::Crash && repro.text.size() < mostRepeatedBytes;
  std::vector<Observation> runs;
  Verification verification;
  const auto runTimes = [&](int count) {
    runs.resize(runs.size() + count);
    task.runner.forEach(count, [&](std::size_t at) {
      runs.rbegin()[at] = Replay(repro.command).run(repro.text, plainConditions(), task.runner);
    });
    verification = tally(runs, repeats && !approach.stopped);
  };
  runTimes(repeats && !approach.stopped ? 2 : 1);
  if (verification.runs == 0)
    runTimes(1);
  // A small text may still include a large library.
  constexpr double quickSeconds = 2;
  if (repeats && (!approach.stopped || runs.back().seconds < quickSeconds) &&
      (!verification.reproduces || verification.isFlaky() || (!approach.stopped && isFlaky(repro))))
    runTimes(runsForRate - verification.runs);
  // Otherwise all that was done would be thrown away by chance.
  constexpr int mostFlakyRuns = 8;
  while (bug->isFlaky && !verification.reproduces && runs.size() < mostFlakyRuns)
    runTimes(2);
  for (const Observation &seen : runs)
    if (verification.reproduces && bug->isResembledBy(seen))
      bug->learn(*seen.failure);
  // A repro that fails now and then does not do for an original that always fails; one more try is worth
  // making.
  verification.couldBeSteadier = verification.reproduces && verification.isFlaky() && !approach.steadier &&
                                 !approach.stopped && originalIsSteady();
  return verification;
}

std::optional<Replay> FailureTarget::shortcutFor(const Repro &repro, const Runner &runner) const {
  return repro.preprocessed ? tactics_.shortcut(repro.command, bug->failure(), repro.language, runner)
                            : std::nullopt;
}

Verification FailureTarget::tally(const std::vector<Observation> &runs, bool several) const {
  Verification verification;
  for (const Observation &seen : runs) {
    verification.runs += seen.result != Result::NoAnswer ? 1 : 0;
    verification.failedRuns += bug->isResembledBy(seen) ? 1 : 0;
    if (!bug->isShownBy(seen, several ? Build::Same : Build::Other))
      continue;
    verification.reproduces = true;
    verification.output = seen.output;
    verification.failure = seen.failure;
  }
  return verification;
}

bool FailureTarget::isAcceptedElsewhere(const Form &form) const {
  return bug->failure().kind == Kind::Diagnostic &&
         llvm::any_of(controlMakers(form, /*preprocessed=*/true), [&](const Control::Maker &make) {
           return make(task.runner)->run(form.source.text, {task.conditions.limits}, task.runner).result ==
                  Result::Compiles;
         });
}

bool FailureTarget::originalIsSteady() const {
  constexpr double quickSeconds = 10;
  constexpr std::size_t quickRuns = 6, slowRuns = 2;
  return original.missedRuns == 0 &&
         !task.runner.first(original.observation.seconds < quickSeconds ? quickRuns : slowRuns,
                            [&](std::size_t, const Runner &runner) {
                              return !compile(task.command, plainConditions(), runner).observation.failure;
                            });
}

bool FailureTarget::isFlaky(const Repro &repro) const {
  constexpr std::size_t runs = 12;
  const auto shortcut = shortcutFor(repro, task.runner);
  return shortcut && task.runner.first(runs, [&](std::size_t, const Runner &runner) {
    return shortcut->run(repro.text, plainConditions(), runner).result == Result::Compiles;
  });
}

std::vector<Control::Maker> FailureTarget::controlMakers(const Form &form, bool preprocessed) const {
  std::vector<Control::Maker> makers;
  if (bug->failure().kind == Kind::Diagnostic) {
    if (StringRef(bug->failure().message).contains("error"))
      for (const Replay &reader : tactics_.otherReaders(task, form))
        makers.emplace_back([reader](const Runner & /*runner*/) { return reader; });
    return makers;
  }
  for (const auto &[control, reach] : tactics_.controls(form.command, bug->failure()))
    makers.emplace_back([control, reach, preprocessed, language = form.language](const Runner &runner) {
      return preprocessed ? control.compiler->tactics.shortcut(control, reach, language, runner)
                          : Replay(control);
    });
  return makers;
}

} // namespace cushrink
