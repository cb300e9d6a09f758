#include "cushrink/explain/explanation.h"

#include "cushrink/compiler/compiler.h"
#include "cushrink/explain/flakiness.h"
#include "cushrink/system/log.h"
#include "cushrink/system/stopwatch.h"
#include "cushrink/target/failure_oracle.h"

#include <mutex>

namespace cushrink {
namespace {

/// The user's own limits, except that a hang or a runaway is not followed to the end in every cell.
Conditions conditionsFor(const Task &task, const Observation &original, std::size_t bytes) {
  constexpr double patience = 3;
  Conditions conditions = task.conditions;
  conditions.steady = original.failure && original.failure->kind == Kind::Crash;
  const Limits tight = testLimits(original, conditions.limits, bytes, patience);
  conditions.limits.culprit = tight.culprit;
  if (original.failure && original.failure->kind == Kind::OutOfMemory)
    conditions.limits.bytes = tight.bytes;
  return conditions;
}

Observation compileOnce(const Command &command, const Conditions &conditions, const Runner &runner) {
  return compile(command, conditions, runner).observation;
}

Rate rateOf(const Reduction &reduction) {
  return {reduction.verification.failedRuns, reduction.verification.runs};
}

/// All that the repro alone can show.
void studyRepro(const Task &task, const Compile &original, const Bug &bug, const Reduction &reduction,
                Explanation &explanation) {
  const Repro &repro = reduction.repro;
  const Conditions quick{
      testLimits(original.observation, task.conditions.limits, repro.text.size() + preludeBytes, 1),
      task.conditions.match, /*steady=*/bug.failure().kind == Kind::Crash};
  const Trial tryRepro =
      repeating(rateOf(reduction), quick,
                [&](const Command &command, const Conditions &conditions, const Runner &runner) {
                  return Replay(command).run(repro.text, conditions, runner);
                });
  task.runner.forEach(2, [&](std::size_t part) {
    if (part == 0) {
      explanation.pass = findGuiltyPass(repro, bug, quick, task.runner);
      explanation.passingVariant = findPassingVariant(repro, bug, quick, task.runner);
    } else {
      explanation.sweep = sweep(task.withCommand(repro.command), bug, tryRepro);
    }
  });
}

/// It needs no sweep, so it can be looked for beside that.
void lookForPatch(const Task &task, const Repro &repro, const Bug &bug, const Trial &compileOriginal,
                  const HasTime &hasTime, Explanation &explanation) {
  if (repro.language->traits.name != languages().front()->traits.name)
    return;
  if (const auto patch =
          trySourceChanges(task, bug, proposeSourceChanges(explanation.lines, repro.text, bug.failure()),
                           compileOriginal, hasTime))
    explanation.workarounds = {*patch};
}

/// What the sweep of the repro has shown, tried on the original. Once something is known to help, a compile
/// is made only if it is `affordable`. With `hasSpareTime`, every toolkit that compiles the repro is
/// confirmed.
void checkOnOriginal(const Task &task, const Repro &repro, const Bug &bug, const Trial &compileOriginal,
                     const HasTime &affordable, const HasTime &hasSpareTime, Explanation &explanation) {
  log::info("Trying toolkits and workarounds on the original");
  // A toolkit that has been confirmed is a workaround too.
  std::mutex mutex;
  std::map<Words, Observation> known;
  std::atomic<bool> helped = !explanation.workarounds.empty();
  const auto remembering = [&](const HasTime &mayGoOn) -> Trial {
    return [&, mayGoOn](const Command &command, const Runner &runner) {
      if (const std::scoped_lock lock(mutex); known.contains(command.words()))
        return known[command.words()];
      if (helped && !mayGoOn())
        return Observation{.result = Result::NoAnswer};
      const Observation seen = compileOriginal(command, runner);
      if (seen.result == Result::Compiles)
        helped = true;
      if (const std::scoped_lock lock(mutex); seen.result != Result::NoAnswer)
        known[command.words()] = seen;
      return seen;
    };
  };
  const Trial remembered = remembering(affordable);
  // The workarounds have first claim on the time, but what the confirmation finds can change them.
  workaroundsFrom(explanation.sweep, task, remembered, repro.text);
  confirmOnOriginal(explanation.sweep, task, bug, /*everywhere=*/false, remembered);
  if (hasSpareTime())
    confirmOnOriginal(explanation.sweep, task, bug, /*everywhere=*/true, remembering(hasSpareTime));
  llvm::append_range(explanation.workarounds,
                     workaroundsFrom(explanation.sweep, task, remembered, repro.text));
}

/// Runs what was built, and makes a failure of any behaviour but the `expected`.
Observation judgeRun(const Compile &built, const Command &command, const Task &task, const ProgramRun &how,
                     Failure wrong, const std::string &actual, const std::string &expected) {
  Observation seen = built.observation;
  if (seen.result != Result::Compiles)
    return seen;
  const std::string behaviour =
      behaviourOf(how.of(built, command, task.conditions.limits), task.runner).describe();
  constexpr std::size_t quotedBytes = 60;
  if (behaviour == expected)
    return seen;
  if (behaviour != actual)
    wrong.message = wrong.reason = wrong.signature =
        "another output, " + shortened(StringRef(behaviour).trim(), quotedBytes);
  seen.result = Result::Fails;
  seen.failure = wrong;
  return seen;
}

} // namespace

Trial runningTrial(const Task &task, const Bug &bug, const Reference &reference, const ProgramRun &how) {
  const auto describeRun = [&](const Command &command) {
    const Compile built = compile(command, task.conditions, task.runner);
    return behaviourOf(how.of(built, command, task.conditions.limits), task.runner).describe();
  };
  return [&task, how, failure = bug.failure(), actual = describeRun(task.command),
          expected = describeRun(reference.applyTo(task.command))](const Command &command,
                                                                   const Runner &runner) {
    return judgeRun(compile(command, task.conditions, runner), command, task, how, failure, actual, expected);
  };
}

void explainWrongCode(const Task &task, const Bug &bug, const Reduction &reduction, const ProgramRun &how,
                      const Trial &tryOriginal, bool mayQuoteSource, Explanation &explanation) {
  const Stopwatch stopwatch;
  const Repro &repro = reduction.repro;
  log::info("Sweeping toolkits and flags");
  explanation.sweep =
      sweep(task.withCommand(repro.command), bug, [&](const Command &command, const Runner &runner) {
        return judgeRun(Replay(command).runWhole(repro.text, task.conditions, runner), command, task, how,
                        bug.failure(), reduction.verification.output, reduction.verification.expectedOutput);
      });
  const std::vector<Workaround> references = std::exchange(explanation.workarounds, {});
  const Stopwatch onOriginal;
  const HasTime always = [] { return true; };
  if (mayQuoteSource)
    lookForPatch(task, repro, bug, tryOriginal, always, explanation);
  checkOnOriginal(task, repro, bug, tryOriginal, always, [] { return false; }, explanation);
  explanation.secondsOnOriginal = onOriginal.seconds();
  if (llvm::none_of(explanation.workarounds, std::mem_fn(&Workaround::verified)))
    llvm::append_range(explanation.workarounds, references);
  explanation.seconds = stopwatch.seconds();
}

void explainRepro(const Task &task, const Compile &original, const Bug &bug, const Reduction &reduction,
                  bool mayQuoteSource, double seconds, Explanation &explanation) {
  const Stopwatch stopwatch;
  const Repro &repro = reduction.repro;
  // A compile that succeeds goes on to the steps that the failing one did not reach.
  constexpr double wholeToFailing = 1.5, cheapSeconds = 2;
  std::atomic<double> compileSeconds = wholeToFailing * original.observation.seconds;
  const auto timedCompile = [&](const Command &command, const Conditions &conditions, const Runner &runner) {
    const Observation seen = compileOnce(command.compiler->measuringCode(command), conditions, runner);
    if (seen.result == Result::Compiles)
      compileSeconds = seen.seconds;
    return seen;
  };
  const HasTime inTime = [&] { return stopwatch.seconds() + compileSeconds < seconds; };
  const HasTime affordable = [&] { return compileSeconds < cheapSeconds || inTime(); };
  const bool failsQuickly = original.observation.seconds < cheapSeconds;

  log::info("Sweeping toolkits and flags");
  Trial tryOriginal;
  double sweepSeconds = 0;
  task.runner.forEach(2, [&](std::size_t part) {
    if (part == 0) {
      studyRepro(task, original, bug, reduction, explanation);
      sweepSeconds = stopwatch.seconds();
      return;
    }
    const bool suspected = rateOf(reduction).isFlaky() || original.missedRuns > 0;
    const Rate rate = bug.failure().kind == Kind::Crash && (suspected || failsQuickly)
                          ? measureRate(task, original, suspected)
                          : Rate();
    // A flaky crash tends to show without address randomisation.
    tryOriginal = repeating(rate, {task.conditions.limits, task.conditions.match, /*steady=*/rate.isFlaky()},
                            timedCompile);
    if (mayQuoteSource)
      lookForPatch(task, repro, bug, tryOriginal, affordable, explanation);
  });
  checkOnOriginal(
      task, repro, bug, tryOriginal, affordable, [&] { return failsQuickly && inTime(); }, explanation);
  explanation.seconds = stopwatch.seconds();
  explanation.secondsOnOriginal = explanation.seconds - sweepSeconds;
}

Explanation explainCommand(const Task &task, const Compile &original) {
  const Stopwatch stopwatch;
  const Bug bug(*original.observation.failure);
  const Conditions conditions =
      conditionsFor(task, original.observation, std::max(preludeBytes, original.inputBytes()));
  log::info("Sweeping toolkits and flags");
  const Rate rate = bug.failure().kind == Kind::Crash ? measureRate(task, original) : Rate();
  Explanation explanation;
  explanation.sweep = sweep(task, bug, repeating(rate, conditions, compileOnce));
  explanation.workarounds = workaroundsFrom(explanation.sweep, task, nullptr);
  explanation.seconds = stopwatch.seconds();
  return explanation;
}

} // namespace cushrink
