#include "cushrink/investigation/wrong_code/launch/kernel_source.h"

#include "cushrink/compiler/nvcc/steps.h"
#include "cushrink/compiler/nvrtc/nvrtc.h"
#include "cushrink/language/cuda/flatten.h"

namespace cushrink {
namespace {

KernelSource sourceOfPreprocessed(const std::string &text, const Task &task,
                                  const std::string &architecture) {
  KernelSource source{task, architecture};
  for (const bool lenient : {false, true})
    if (!text.empty())
      source.texts.emplace_back(
          [=] { return flatten(text, {task.command.folder, task.toolkit.libraries(), lenient}); });
  return source;
}

} // namespace

KernelSource sourceOf(const ProgramCode::Unit &unit, const Task &task) {
  return sourceOfPreprocessed(tryReadFile(unit.preprocessed).value_or(""), task, unit.architecture);
}

KernelSource sourceOfNvccCall(const Task &task, const std::string &architecture) {
  const ScratchFolder kept;
  const std::vector<Step> steps = planSteps(task.command, kept.path(), task.runner);
  const Step *frontEnd =
      task.command.sources().size() == 1 ? frontEndFor(steps, Stage::Cicc, architecture) : nullptr;
  const Step *preprocessor = frontEnd != nullptr ? producerOf(steps, *frontEnd, ".ii") : nullptr;
  const bool isMade =
      preprocessor != nullptr &&
      task.runner.run(invocationOf(*preprocessor, task.command.folder, task.conditions.limits)).succeeded();
  return sourceOfPreprocessed(isMade ? readFile(preprocessor->outputFile()) : "", task, architecture);
}

KernelSource sourceOfNvrtcCall(const SavedCall &call, const fs::path &ptxas, const Task &task,
                               const std::string &architecture) {
  const ScratchFolder files;
  const Task nvrtc{restoreSnapshot(call.files, call.command, files.path()),
                   {call.command.program},
                   task.conditions,
                   task.runner};
  const fs::path nvcc = ptxas.parent_path() / "nvcc";
  const std::optional<Form> form = isFile(nvcc) ? selfContained(nvrtc) : std::nullopt;
  if (!form)
    return {task};
  const Toolkit toolkit = identifyToolkit(defaultCompiler(), nvcc);
  Source text = form->source;
  // The source was in the program's memory, so it has no lines to name.
  text.origins = {};
  return {{toolkit.adopt(nvccCommandLike(form->command)), toolkit, task.conditions, task.runner},
          architecture,
          {[text] { return text; }}};
}

} // namespace cushrink
