#include "cushrink/compiler/nvcc/steps.h"

#include "cushrink/compiler/run/replay.h"
#include "cushrink/process/reaper.h"
#include "cushrink/process/shell.h"

namespace cushrink {
namespace {

Stage stageOf(const Words &words) {
  const std::string program = fs::path(words.front()).filename();
  if (const Stage named = stageNamed(program); named != Stage::Unknown && !isWholeCompiler(named))
    return named;
  if (llvm::is_contained(words, "-E"))
    return Stage::Preprocessor;
  return llvm::is_contained(words, "-c") ? Stage::Host : Stage::Unknown;
}

} // namespace

std::vector<Step> parseSteps(StringRef output, std::string *preamble) {
  std::vector<Step> steps;
  Words environment;
  for (StringRef line : linesOf(output)) {
    if (!line.consume_front("#$ ")) {
      std::string *owner = steps.empty() ? preamble : &steps.back().output;
      if (owner != nullptr && !line.starts_with("# --error "))
        *owner += (line + "\n").str();
    } else if (line.contains('=') && llvm::all_of(line.split('=').first, isWordCharacter)) {
      environment.push_back(line.str());
    } else if (Words words = splitShell(line, environment); !words.empty()) {
      steps.push_back({stageOf(words), std::move(words), environment, ""});
    }
  }
  return steps;
}

const Step *producerOf(const std::vector<Step> &steps, const Step &consumer, StringRef suffix) {
  const std::string file = consumer.inputEndingIn(suffix);
  const auto found = llvm::find_if(steps, [&](const Step &step) { return step.outputFile() == file; });
  return file.empty() || found == steps.end() ? nullptr : &*found;
}

const Step *stepFor(const std::vector<Step> &steps, Stage stage, StringRef architecture) {
  const Step *found = nullptr;
  for (const Step &step : steps)
    if (step.stage == stage &&
        (found == nullptr || (step.architecture() == architecture && found->architecture() != architecture)))
      found = &step;
  return found;
}

const Step *frontEndFor(const std::vector<Step> &steps, Stage stage, StringRef architecture) {
  if (const Step *assembler = stage == Stage::Ptxas ? stepFor(steps, stage, architecture) : nullptr)
    return producerOf(steps, *assembler, ".ptx");
  return stepFor(steps, stage == Stage::Cicc || stage == Stage::Nvlink ? Stage::Cicc : Stage::Cudafe,
                 architecture);
}

Step standingAlone(Step step) {
  // Otherwise cicc reads the file that cudafe++ would have written.
  if (step.stage == Stage::Cicc && !llvm::is_contained(step.words, "--gen_module_id_file"))
    step.words.insert(step.words.begin() + 1, "--gen_module_id_file");
  return step;
}

Invocation invocationOf(const Command &command, const fs::path &kept, const Limits &limits) {
  Invocation invocation{command.words(), command.folder, command.environment, limits};
  // The messages that we read are the English ones.
  llvm::append_range(invocation.environment, Words{"NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS", "LC_ALL=C",
                                                   "TMPDIR=" + (command.folder / kept).string()});
  const bool severalOutputs =
      command.inputs.size() > 1 && !isOneOf(command.mode(), {"", "-link", "-dlink", "-lib"});
  llvm::append_range(invocation.words, severalOutputs ? Words{"-odir", kept} : Words{"-o", kept / "output"});

  llvm::append_range(invocation.words, Words{"--keep", "--keep-dir", kept});
  return invocation;
}

std::vector<Step> planSteps(const Command &command, const fs::path &kept, const Runner &runner) {
  Invocation invocation = invocationOf(command, kept, {});
  invocation.words.emplace_back("--dryrun");
  const Outcome outcome = runner.run(invocation);
  return outcome.succeeded() ? parseSteps(outcome.output) : std::vector<Step>();
}

std::string preprocess(const Command &command, Stage stage, StringRef code, const Runner &runner) {
  const ScratchFolder folder;
  const std::vector<Step> steps = planSteps(placeIn(folder, command, code.str()), ".", runner);
  const Step *frontEnd = frontEndFor(steps, stage, "");
  const Step *step = frontEnd != nullptr ? producerOf(steps, *frontEnd, ".ii") : nullptr;
  if (step == nullptr)
    return "";
  Invocation invocation = invocationOf(*step, folder.path(), {});
  llvm::append_range(invocation.environment, command.environment);
  return runner.run(invocation).succeeded() ? readFile(folder / step->outputFile()) : "";
}

} // namespace cushrink
