#include "cushrink/target/step_repro.h"

#include "cushrink/compiler/compiler.h"
#include "cushrink/failure/symptom.h"
#include "cushrink/system/log.h"
#include "cushrink/target/failure_target.h"

namespace cushrink {

std::optional<Reduction> reduceFailingStep(const Repro &repro, const Task &task, const Failure &failure) {
  if (!repro.command.compiler->mayStandAlone(failure))
    return std::nullopt;
  const Compile compiled = Replay(repro.command).runWhole(repro.text, task.conditions, task.runner);
  const std::optional<Command> alone = repro.command.compiler->failingStepAlone(compiled);
  if (!alone)
    return std::nullopt;
  Task onStep{*alone, {alone->program, task.toolkit.version}, task.conditions, task.runner};
  // The step alone cannot know that its input was generated, so what it rejects is then just a message.
  if (failure.kind == Kind::BadPtx)
    onStep.conditions.match = Pattern(expressionFor(failure.reason));
  const Compile original = compile(onStep.command, onStep.conditions, task.runner);
  if (!original.observation.failure)
    return std::nullopt;
  log::info("Now the input of {}", alone->compiler->description.name);
  return reduce(*failureTarget(onStep, original), {task.runner});
}

} // namespace cushrink
