#include "cushrink/compiler/run/evidence.h"

#include "cushrink/compiler/tactics.h"
#include "cushrink/failure/identity.h"
#include "cushrink/system/error.h"

namespace cushrink {
namespace {

void dismiss(Compile &compiled, Result result, std::string cause) {
  compiled.failingStep.reset();
  compiled.observation.failure.reset();
  compiled.observation.result = result;
  compiled.observation.cause = std::move(cause);
}

} // namespace

void weighEvidence(const Task &task, Compile &compiled) {
  if (!compiled.observation.failure)
    return;
  const Failure failure = *compiled.observation.failure;
  const Observation empty = compileEmpty(task.command, task.conditions, task.runner, failure);
  if (Bug(failure).isResembledBy(empty) && failure.kind == Kind::OutOfMemory)
    throw Error("the memory limit is too low: even an empty file needs more than {} MB; raise --memory-limit "
                "or ulimit -v",
                std::min(task.conditions.limits.bytes, empty.peakBytes) >> 20);
  if (Bug(failure).isResembledBy(empty) && failure.kind == Kind::Hang)
    throw Error("--timeout is too low, or the set-up hangs: even an empty file takes more than {} s",
                task.conditions.limits.seconds);
  if (Bug(failure).isResembledBy(empty))
    dismiss(compiled, Result::Unsupported,
            formatted("an empty file does the same, so the cause is in the flags or the installation: {}",
                      failure.message));
  else if (failure.needsControl && !task.command.compiler->tactics.hasControlFor(task, compiled))
    dismiss(compiled, Result::OrdinaryError, failure.message);
}

Compile compileWithChances(const Task &task) {
  constexpr int extraChances = 4;
  constexpr double patienceSeconds = 8;
  Compile first = compile(task.command, task.conditions, task.runner);
  for (int chance = 1; chance <= extraChances && first.observation.result == Result::Compiles; ++chance) {
    // A flaky crash tends to show without address randomisation, so that one run is made however long it
    // takes.
    Conditions other = task.conditions;
    other.steady = chance == 1 && !task.conditions.steady;
    if (!other.steady && chance * first.observation.seconds >= patienceSeconds)
      break;
    if (Compile again = compile(task.command, other, task.runner); again.observation.failure) {
      again.missedRuns = chance;
      return again;
    }
  }
  return first;
}

Compile findFailure(const Task &task) {
  Compile compiled = compileWithChances(task);
  weighEvidence(task, compiled);
  return compiled;
}

} // namespace cushrink
