#include "cushrink/investigation/wrong_code/launch/program_code.h"

#include "cushrink/compiler/nvcc/steps.h"
#include "cushrink/investigation/wrong_code/code/kernel.h"

#include <map>

namespace cushrink {

ProgramCode::ProgramCode(const Command &command, const Conditions &conditions, const Runner &runner)
    : compiled(compile(command, conditions, runner)) {
  if (compiled.observation.result != Result::Compiles)
    return;
  const bool relocatable = command.valueOf("-rdc") == "true";
  std::map<std::string, std::vector<Unit>> unlinked;
  for (const Step &step : compiled.steps) {
    const Step *frontEnd = step.stage == Stage::Ptxas ? producerOf(compiled.steps, step, ".ptx") : nullptr;
    const std::string architecture = step.architecture();
    if (frontEnd != nullptr) {
      const std::string ptx = readFile(frontEnd->outputFile());
      const auto source = llvm::find(frontEnd->words, "--orig_src_file_name");
      Words call = step.words;
      call.front() = command.program.parent_path() / "ptxas";
      (relocatable ? unlinked[architecture] : units)
          .push_back({{step.outputFile(), ptx},
                      ptx,
                      call,
                      architecture,
                      frontEnd->words.end() - source > 1 ? source[1] : "",
                      frontEnd->inputEndingIn(".ii")});
    } else if (step.stage == Stage::Nvlink && unlinked.contains(architecture)) {
      const std::vector<Unit> &parts = unlinked[architecture];
      Unit whole = parts.front();
      whole.ptx = linked(llvm::to_vector(llvm::map_range(parts, [](const Unit &part) { return part.ptx; })));
      whole.module = {step.outputFile(), whole.ptx};
      if (parts.size() > 1)
        whole.source = whole.preprocessed = fs::path();
      units.push_back(std::move(whole));
    }
  }
}

Words ProgramCode::modules() const {
  Words texts;
  for (const Unit &unit : units)
    texts.push_back(unit.ptx);
  return texts;
}

std::optional<ProgramCode::Run> ProgramCode::replay(const Launch &launch, Replayer &replayer) const {
  // The newest architecture that loads is the one that the driver chooses.
  for (const Unit &unit : llvm::reverse(units))
    if (const Words kernels = unit.module.kernelsLike(launch.kernel);
        !kernels.empty() && plainNameOf(kernels.front()) == plainNameOf(launch.kernel))
      if (Replayed replayed = replayer.serve(replayer.requestFor(unit.module, kernels.front(), launch));
          replayed.fate != Fate::DoesNotStart)
        return Run{&unit, std::move(replayed)};
  return std::nullopt;
}

} // namespace cushrink
