#include "cushrink/investigation/failure/early.h"

#include "cushrink/compiler/compiler.h"
#include "cushrink/compiler/nvcc/remedies.h"
#include "cushrink/compiler/toolkit/hosts.h"
#include "cushrink/explain/known.h"

namespace cushrink {

std::optional<Workaround> earlyWorkaround(const Task &task, const Compile &original, const Runner &runner) {
  const Failure &failure = *original.observation.failure;
  const Compiler &compiler = *task.command.compiler;
  // Each try of a compile that does not end would take a core for a whole limit, and a single one says
  // nothing of a crash that comes and goes.
  if (&compiler != &defaultCompiler() || !original.failingStep || failure.isEndless() ||
      task.conditions.match || original.missedRuns > 0)
    return std::nullopt;
  Step step = original.steps[*original.failingStep];
  const bool isStep = step.stage == Stage::Cicc || step.stage == Stage::Ptxas;
  const KnownBug known = findKnownBug(failure, task.toolkit, nullptr).value_or(KnownBug());
  std::vector<StepRemedy> remedies;
  if (isStep) {
    step.words.front() = task.toolkit.root() / (step.stage == Stage::Cicc ? "nvvm/bin/cicc" : "bin/ptxas");
    remedies = remediesFor(step, failure, task.toolkit, {known.affected, known.workaround});
  } else if (step.stage != Stage::Nvlink) {
    for (const Variation &variation : otherHostCompilers(task.command, /*onlyOlder=*/true))
      remedies.push_back({.variation = variation});
    if (const std::vector<Toolkit> all = findToolkits(compiler);
        !all.empty() && isOlder(task.toolkit, all.back()))
      remedies.push_back({.toolkit = all.back()});
  }
  for (const StepRemedy &remedy : remedies) {
    const Variation &variation = remedy.variation;
    const fs::path program = remedy.toolkit ? remedy.toolkit->root() / "bin/nvcc" : task.command.program;
    const bool isWanted = !remedy.toolkit || task.sweptToolkits.empty() ||
                          llvm::any_of(task.sweptToolkits, [&](const std::string &version) {
                            return remedy.toolkit->is(version);
                          });
    if (runner.isCancelled() || !isWanted || (!remedy.toolkit && variation.label().empty()) ||
        !isFile(program) ||
        (isStep && !tryRemedy(step, remedy, task.toolkit, task.command.folder, ScratchFolder().path(),
                              task.conditions.limits, runner)))
      continue;
    const Command command = Toolkit{program}.adopt(variation.applyTo(task.command));
    const Observation seen =
        compile(command.with({compiler.description.measuringFlag.str()}), task.conditions, runner)
            .observation;
    if (seen.result == Result::Compiles)
      return Workaround{.type = remedy.toolkit ? Workaround::Type::Toolkit
                                : variation.cost == Variation::Cost::LowersOptimisation
                                    ? Workaround::Type::LowerOptimisation
                                    : Workaround::Type::Flag,
                        .description = remedy.toolkit ? "Build with CUDA " + remedy.toolkit->label()
                                                      : describe(variation),
                        .verified = true,
                        .flags = variation.added,
                        .code = seen.code,
                        .command = command.words()};
  }
  return std::nullopt;
}

} // namespace cushrink
