#include "cushrink/explain/explanation.h"

#include "cushrink/reduce/failure_oracle.h"
#include "cushrink/system/log.h"
#include "cushrink/system/machine.h"
#include "cushrink/system/stopwatch.h"

namespace cushrink {
namespace {

/// The user's own limits, except that a hang or a runaway is not followed to the end in every cell.
Conditions conditionsFor(const Task &task, const Observation &original, std::size_t bytes, double patience) {
  Conditions conditions = task.conditions;
  conditions.steady = original.failure && original.failure->kind == Kind::Crash;
  const Limits tight = testLimits(original, conditions.limits, bytes, patience);
  if (original.failure && original.failure->kind == Kind::Hang)
    conditions.limits.seconds = tight.seconds;
  if (original.failure && original.failure->kind == Kind::OutOfMemory)
    conditions.limits.bytes = tight.bytes;
  return conditions;
}

Task withJobsThatFit(Task task, const Conditions &conditions) {
  task.jobs = jobsThatFit(task.jobs, conditions.limits.bytes);
  return task;
}

} // namespace

void explainRepro(const Task &task, const Observation &original, const Reduction &reduction,
                  bool mayQuoteSource, Explanation &explanation) {
  const Stopwatch stopwatch;
  const Repro &repro = reduction.repro;
  const Failure failure = original.failure.value_or(Failure());
  Conditions quick = conditionsFor(task, original, repro.text.size() + preludeBytes, 1);
  quick.limits = testLimits(original, task.conditions.limits, repro.text.size() + preludeBytes, 1);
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
  explanation.sweep = sweep(onRepro, failure, [&](const Command &command) {
    return repeated(quick,
                    [&](const Conditions &conditions) { return Rig(command).run(repro.text, conditions); });
  });

  log::info("Trying workarounds on the original");
  const Stopwatch onOriginal;
  const Compiler compileOriginal = [&](const Command &command) {
    return repeated(task.conditions,
                    [&](const Conditions &conditions) { return compile(command, conditions).observation; });
  };
  const Task whole = withJobsThatFit(task, task.conditions);
  explanation.workarounds = workaroundsFrom(explanation.sweep, whole, compileOriginal);
  if (mayQuoteSource)
    if (auto patch = trySourceChanges(
            whole, proposeSourceChanges(explanation.lines, repro.text, failure.stage), compileOriginal))
      explanation.workarounds.insert(explanation.workarounds.begin(), *patch);
  explanation.secondsOnOriginal = onOriginal.seconds();
  explanation.seconds = stopwatch.seconds();
}

Explanation explainCommand(const Task &task, const Compile &original) {
  const Stopwatch stopwatch;
  const Failure failure = original.observation.failure.value_or(Failure());
  std::size_t bytes = preludeBytes;
  for (const fs::path &file : entriesOf(original.kept.path()))
    if (file.extension() == ".ii")
      bytes = std::max<std::size_t>(bytes, fs::file_size(file));
  const Conditions conditions = conditionsFor(task, original.observation, bytes, 3);
  log::info("Sweeping toolkits and flags");
  Explanation explanation;
  explanation.sweep = sweep(withJobsThatFit(task, conditions), failure, [&](const Command &command) {
    return (failure.kind == Kind::Crash ? findFailure(command, conditions) : compile(command, conditions))
        .observation;
  });
  explanation.workarounds = workaroundsFrom(explanation.sweep, task, nullptr);
  explanation.seconds = stopwatch.seconds();
  return explanation;
}

} // namespace cushrink
