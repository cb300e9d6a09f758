#include "cushrink/investigation/failure/step_repro.h"

#include "cushrink/compiler/compiler.h"
#include "cushrink/explain/user_line.h"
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

void reduceCaller(const Task &caller, const FailureTarget &target, Report &report) {
  const Compile original = compile(caller.command, caller.conditions, caller.runner);
  if (!target.bug->isResembledBy(original.observation))
    return;
  log::info("Now the input of {}", caller.command.compiler->description.product);
  const std::unique_ptr<FailureTarget> outer = target.forCompile(caller, original);
  Reduction &reduction = report.stepReduction.emplace(reduce(*outer, {caller.runner}));
  report.explanation.lines = linesBehind(reduction.source, reduction.repro.language->traits.lexer);
  report.explanation.userLine =
      reduction.complete ? usersLineOf(reduction, report.failure(), caller.runner) : std::nullopt;
  reduction.isCured = nullptr;
}

} // namespace cushrink
