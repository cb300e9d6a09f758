#include "cushrink/investigation/failure/step_repro.h"

#include "cushrink/compiler/compiler.h"
#include "cushrink/failure/symptom.h"
#include "cushrink/investigation/failure/target.h"
#include "cushrink/system/log.h"

namespace cushrink {

std::optional<Reduction> reduceFailingStep(const Repro &repro, const FailureTarget &target) {
  const Task &task = target.task;
  const Failure &failure = target.bug->failure();
  const Compiler *alone = isWholeCompiler(failure.stage) ? nullptr : compilerOfProgram(nameOf(failure.stage));
  if (alone == nullptr || alone == repro.command.compiler || repro.language == alone->languageOf({}))
    return std::nullopt;
  const Compile compiled = Replay(repro.command).runWhole(repro.text, task.conditions, task.runner);
  if (!compiled.failingStep || compiled.steps[*compiled.failingStep].stage != failure.stage)
    return std::nullopt;
  Task onStep = task.withCommand(
      parseCommand(invocationOf(compiled.steps[*compiled.failingStep], {}, {}).words, compiled.kept.path()));
  onStep.toolkit.program = onStep.command.program;
  // The step alone cannot know that its input was generated, so what it rejects is then just a message.
  if (failure.kind == Kind::BadPtx)
    onStep.conditions.match = Pattern(expressionFor(failure.reason));
  const Compile original = compile(onStep.command, onStep.conditions, task.runner);
  if (!original.observation.failure)
    return std::nullopt;
  log::info("Now the input of {}", alone->description.name);
  return reduce(*target.forCompile(onStep, original), {task.runner});
}

} // namespace cushrink
