#include "cushrink/investigation/failure/explanation.h"

#include "cushrink/explain/flakiness.h"
#include "cushrink/explain/original.h"
#include "cushrink/system/log.h"

namespace cushrink {
namespace {

Observation compileOnce(const Command &command, const Conditions &conditions, const Runner &runner) {
  return compile(command, conditions, runner).observation;
}

Rate rateOf(const Reduction &reduction) {
  return {reduction.verification.failedRuns, reduction.verification.runs};
}

/// All that the repro alone can show.
void studyRepro(const FailureTarget &target, const Bug &bug, const Reduction &reduction,
                Explanation &explanation) {
  const Task &task = target.task;
  const Repro &repro = reduction.repro;
  const Conditions quick{target.testLimits(repro.text.size() + preludeBytes, 1), task.conditions.match,
                         /*steady=*/bug.failure().kind == Kind::Crash};
  const TryCommand tryRepro =
      repeating(rateOf(reduction), quick,
                [&](const Command &command, const Conditions &conditions, const Runner &runner) {
                  return Replay(command).run(repro.text, conditions, runner);
                });
  task.runner.forEach(2, [&](std::size_t part) {
    if (part == 0) {
      explanation.pass = findGuiltyPass(repro, bug, quick, task.runner);
      explanation.passingVariant = findPassingVariant(repro, bug, quick, task.runner);
    } else {
      explanation.sweep = sweep(task.withCommand(repro.command), bug, tryRepro, repro.text);
    }
  });
}

} // namespace

void explainRepro(const FailureTarget &target, const Bug &bug, const Reduction &reduction,
                  bool mayQuoteSource, double seconds, Explanation &explanation) {
  const Stopwatch stopwatch;
  const Task &task = target.task;
  const Compile &original = target.original;
  const Repro &repro = reduction.repro;
  // A compile that succeeds goes on to the steps that the failing one did not reach.
  constexpr double wholeToFailing = 1.5, cheapSeconds = 2;
  std::atomic<double> compileSeconds = wholeToFailing * original.observation.seconds;
  const auto timedCompile = [&](const Command &command, const Conditions &conditions, const Runner &runner) {
    const StringRef measuring = command.compiler->description.measuringFlag;
    const Observation seen =
        compileOnce(measuring.empty() ? command : command.with({measuring.str()}), conditions, runner);
    if (seen.result == Result::Compiles)
      compileSeconds = seen.seconds;
    return seen;
  };
  const HasTime inTime = [&] { return stopwatch.seconds() + compileSeconds < seconds; };
  const HasTime affordable = [&] { return compileSeconds < cheapSeconds || inTime(); };
  const bool failsQuickly = original.observation.seconds < cheapSeconds;

  log::info("Sweeping toolkits and flags");
  TryCommand tryOriginal;
  double sweepSeconds = 0;
  task.runner.forEach(2, [&](std::size_t part) {
    if (part == 0) {
      studyRepro(target, bug, reduction, explanation);
      sweepSeconds = stopwatch.seconds();
      return;
    }
    const bool suspected = rateOf(reduction).isFlaky() || bug.isFlaky || original.missedRuns > 0;
    const Rate rate = bug.failure().kind == Kind::Crash && (suspected || failsQuickly)
                          ? measureRate(task, original, suspected)
                          : Rate();
    // What was found beside the reduction rests on one compile.
    if (rate.isFlaky())
      explanation.workarounds.clear();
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

Explanation explainCommand(const FailureTarget &target) {
  const Stopwatch stopwatch;
  const Task &task = target.task;
  const Kind kind = target.bug->failure().kind;
  // The user's own limits, except that a hang or a runaway is not followed to the end in every cell.
  constexpr double patience = 3;
  const Limits tight = target.testLimits(std::max(preludeBytes, target.original.inputBytes()), patience);
  const Conditions conditions{{task.conditions.limits.seconds,
                               (kind == Kind::OutOfMemory ? tight : task.conditions.limits).bytes,
                               tight.culprit},
                              task.conditions.match,
                              /*steady=*/kind == Kind::Crash};
  log::info("Sweeping toolkits and flags");
  const Rate rate = kind == Kind::Crash ? measureRate(task, target.original) : Rate();
  Explanation explanation;
  explanation.sweep = sweep(task, *target.bug, repeating(rate, conditions, compileOnce),
                            tryReadFile(task.command.folder / task.command.inputs.front()).value_or(""));
  explanation.workarounds = workaroundsFrom(explanation.sweep, task, nullptr);
  explanation.seconds = stopwatch.seconds();
  return explanation;
}

} // namespace cushrink
