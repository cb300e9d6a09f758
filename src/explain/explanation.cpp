#include "cushrink/explain/explanation.h"

#include "cushrink/reduce/failure_oracle.h"
#include "cushrink/system/log.h"
#include "cushrink/system/machine.h"
#include "cushrink/system/stopwatch.h"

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

Task withJobsThatFit(Task task, const Conditions &conditions) {
  task.jobs = jobsThatFit(task.jobs, conditions.limits.bytes);
  return task;
}

/// What the sweep of the repro has shown, tried on the original. `cheap` says that it compiles in a moment.
void checkOnOriginal(const Task &task, const Repro &repro, const Failure &failure, bool cheap,
                     bool mayQuoteSource, const Compiler &compileOriginal, Explanation &explanation) {
  log::info("Trying toolkits and workarounds on the original");
  const Stopwatch stopwatch;
  const Task whole = withJobsThatFit(task, task.conditions);
  // A toolkit that has been confirmed is a workaround too.
  std::mutex mutex;
  std::map<Words, Observation> known;
  const Compiler compileOnce = [&](const Command &command) {
    if (const std::scoped_lock lock(mutex); known.contains(command.words()))
      return known[command.words()];
    const Observation seen = compileOriginal(command);
    if (const std::scoped_lock lock(mutex); seen.result != Result::NoAnswer)
      known[command.words()] = seen;
    return seen;
  };
  confirmOnOriginal(explanation.sweep, whole, failure, cheap, compileOnce);
  explanation.workarounds = workaroundsFrom(explanation.sweep, whole, compileOnce);
  const Stage stage = failure.stage == Stage::Runtime ? Stage::Ptxas : failure.stage;
  if (mayQuoteSource)
    if (auto patch = trySourceChanges(whole, proposeSourceChanges(explanation.lines, repro.text, stage),
                                      compileOriginal))
      explanation.workarounds.insert(explanation.workarounds.begin(), *patch);
  explanation.secondsOnOriginal = stopwatch.seconds();
}

/// Runs what was built, and makes a failure of any behaviour but the `expected`.
Observation judgeRun(const Compile &built, const Command &command, const Task &task, Failure wrong,
                     const std::string &actual, const std::string &expected) {
  Observation seen = built.observation;
  if (seen.result != Result::Compiles)
    return seen;
  const std::string behaviour = behaviourOf(built, command, task.conditions.limits).describe();
  if (behaviour == expected)
    return seen;
  if (behaviour != actual)
    wrong.message = wrong.reason = wrong.signature =
        "another output, " + shortened(StringRef(behaviour).trim(), 60);
  seen.result = Result::Fails;
  seen.failure = wrong;
  return seen;
}

} // namespace

void explainWrongCode(const Task &task, const Failure &failure, const Reference &reference,
                      const Reduction &reduction, bool mayQuoteSource, Explanation &explanation) {
  const Stopwatch stopwatch;
  const Repro &repro = reduction.repro;
  Task onRepro = withJobsThatFit(task, task.conditions);
  onRepro.command = repro.command;
  log::info("Sweeping toolkits and flags");
  explanation.sweep = sweep(onRepro, failure, {failure.signature}, [&](const Command &command) {
    return judgeRun(Rig(command).runWhole(repro.text, task.conditions), command, task, failure,
                    reduction.verification.output, reduction.verification.expectedOutput);
  });
  const auto describeRun = [&](const Command &command) {
    return behaviourOf(compile(command, task.conditions), command, task.conditions.limits).describe();
  };
  const std::string actual = describeRun(task.command);
  const std::string expected = describeRun(reference.applyTo(task.command));
  const Compiler compileOriginal = [&](const Command &command) {
    return judgeRun(compile(command, task.conditions), command, task, failure, actual, expected);
  };
  const std::vector<Workaround> references = explanation.workarounds;
  checkOnOriginal(task, repro, failure, /*cheap=*/false, mayQuoteSource, compileOriginal, explanation);
  if (llvm::none_of(explanation.workarounds, std::mem_fn(&Workaround::verified)))
    llvm::append_range(explanation.workarounds, references);
  explanation.seconds = stopwatch.seconds();
}

void explainRepro(const Task &task, const Observation &original, const Reduction &reduction,
                  bool mayQuoteSource, Explanation &explanation) {
  const Stopwatch stopwatch;
  const Repro &repro = reduction.repro;
  const Failure failure = original.failure.value_or(Failure());
  const Conditions quick{testLimits(original, task.conditions.limits, repro.text.size() + preludeBytes, 1),
                         task.conditions.match, /*steady=*/failure.kind == Kind::Crash};
  Task onRepro = withJobsThatFit(task, quick);
  onRepro.command = repro.command;
  log::info("Sweeping toolkits and flags");
  explanation.pass = findGuiltyPass(repro, failure, quick);
  explanation.passingVariant = findPassingVariant(repro, failure, quick, onRepro.jobs);
  // One run that compiles proves little for a flaky failure.
  const int runs = reduction.verification.failedRuns < reduction.verification.runs ? 5 : 1;
  const auto repeated = [&](Conditions conditions,
                            const std::function<Observation(const Conditions &)> &compile) {
    Observation seen = compile(conditions);
    conditions.steady = false;
    for (int run = 1; run < runs && seen.result == Result::Compiles; ++run)
      seen = compile(conditions);
    return seen;
  };
  explanation.sweep = sweep(onRepro, failure, reduction.verification.signatures, [&](const Command &command) {
    return repeated(quick,
                    [&](const Conditions &conditions) { return Rig(command).run(repro.text, conditions); });
  });

  constexpr double cheapSeconds = 2;
  const bool cheap = original.seconds < cheapSeconds;
  const Compiler compileOriginal = [&](const Command &command) {
    const auto once = [&](const Conditions &conditions) { return compile(command, conditions).observation; };
    // A flaky crash tends to show without address randomisation.
    if (cheap && quick.steady)
      if (Observation seen = once({task.conditions.limits, task.conditions.match}); seen.failure)
        return seen;
    return repeated(task.conditions, once);
  };
  checkOnOriginal(task, repro, failure, cheap, mayQuoteSource, compileOriginal, explanation);
  explanation.seconds = stopwatch.seconds();
}

Explanation explainCommand(const Task &task, const Compile &original) {
  const Stopwatch stopwatch;
  const Failure failure = original.observation.failure.value_or(Failure());
  std::size_t bytes = preludeBytes;
  for (const fs::path &file : entriesOf(original.kept.path()))
    if (file.extension() == ".ii")
      bytes = std::max<std::size_t>(bytes, fs::file_size(file));
  const Conditions conditions = conditionsFor(task, original.observation, bytes);
  log::info("Sweeping toolkits and flags");
  Explanation explanation;
  explanation.sweep =
      sweep(withJobsThatFit(task, conditions), failure, {failure.signature}, [&](const Command &command) {
        return (failure.kind == Kind::Crash ? findFailure(command, conditions) : compile(command, conditions))
            .observation;
      });
  explanation.workarounds = workaroundsFrom(explanation.sweep, task, nullptr);
  explanation.seconds = stopwatch.seconds();
  return explanation;
}

} // namespace cushrink
