#include "cushrink/reduce/ptx_repro.h"

#include "cushrink/reduce/failure_target.h"
#include "cushrink/reduce/rig.h"
#include "cushrink/system/log.h"

namespace cushrink {

std::optional<Repro> reducePtxOf(const Repro &repro, const Task &task, const Failure &failure) {
  if (failure.stage != Stage::Ptxas || repro.dialect.language == Language::Ptx)
    return std::nullopt;
  const Compile compiled = Rig(repro.command).runWhole(repro.text, task.conditions);
  if (!compiled.failingStep || compiled.steps[*compiled.failingStep].stage != Stage::Ptxas)
    return std::nullopt;
  Task onPtx = task;
  onPtx.command =
      task.toolkit.adopt(parseCommand(compiled.steps[*compiled.failingStep].words, compiled.kept.path()));
  // ptxas alone cannot know that cicc wrote the PTX, so what it rejects is then just a message.
  if (failure.kind == Kind::BadPtx)
    onPtx.conditions.match = Pattern(Pattern::escape(
        StringRef(failure.reason).take_until([](char c) { return c == '_' || c == 'N'; }).trim()));
  const Compile original = compile(onPtx.command, onPtx.conditions);
  if (!original.observation.failure)
    return std::nullopt;
  log::info("Now the PTX");
  return reduce(*failureTarget(onPtx, original), {.jobs = task.jobs}).repro;
}

} // namespace cushrink
