#include "cushrink/reduce/rig.h"

#include "cushrink/reduce/link_units.h"
#include "cushrink/syntax/cuda_keywords.h"

namespace cushrink {
namespace {

/// The command as it runs in `folder` on the text.
Command placeIn(const ScratchFolder &folder, Command command, const std::string &text) {
  command.folder = folder.path();
  for (const auto &[name, bytes] : filesOf(text, command))
    writeFile(folder / name, bytes);
  return command;
}

const Step *stepFor(const std::vector<Step> &steps, Stage stage, StringRef architecture) {
  const Step *found = nullptr;
  for (const Step &step : steps)
    if (step.stage == stage &&
        (found == nullptr || (step.architecture() == architecture && found->architecture() != architecture)))
      found = &step;
  return found;
}

} // namespace

const Step *frontEndFor(const std::vector<Step> &steps, Stage stage, StringRef architecture) {
  if (const Step *assembler = stage == Stage::Ptxas ? stepFor(steps, stage, architecture) : nullptr)
    return producerOf(steps, *assembler, ".ptx");
  return stepFor(steps, stage == Stage::Cicc || stage == Stage::Nvlink ? Stage::Cicc : Stage::Cudafe,
                 architecture);
}

std::string preprocess(const Command &command, Stage stage, StringRef code) {
  const ScratchFolder folder;
  const std::vector<Step> steps = planSteps(placeIn(folder, command, code.str()), ".");
  const Step *frontEnd = frontEndFor(steps, stage, "");
  const Step *step = frontEnd != nullptr ? producerOf(steps, *frontEnd, ".ii") : nullptr;
  if (step == nullptr)
    return "";
  Invocation invocation = invocationOf(*step, folder.path(), {});
  llvm::append_range(invocation.environment, command.environment);
  return cushrink::run(invocation).succeeded() ? readFile(folder / step->outputFile()) : "";
}

std::optional<Rig> Rig::replaying(const Command &command, Stage stage, StringRef architecture,
                                  std::shared_ptr<const Prelude> prelude) {
  if ((stage != Stage::Cudafe && stage != Stage::Cicc && stage != Stage::Ptxas) || command.inputs.size() != 1)
    return std::nullopt;
  const ScratchFolder folder;
  const std::vector<Step> steps = planSteps(placeIn(folder, command, ""), ".");
  const Step *frontEnd = frontEndFor(steps, stage, architecture);
  if (frontEnd == nullptr || frontEnd->inputEndingIn(".ii").empty())
    return std::nullopt;
  Rig rig(command);
  rig.prelude_ = std::move(prelude);
  rig.steps_ = {*frontEnd};
  Words &words = rig.steps_.front().words;
  // Otherwise cicc reads the file that cudafe++ would have written.
  if (!llvm::is_contained(words, "--gen_module_id_file"))
    words.insert(words.begin() + 1, "--gen_module_id_file");
  if (stage == Stage::Ptxas)
    rig.steps_.push_back(*stepFor(steps, stage, architecture));
  return rig;
}

Rig Rig::withCiccOptions(const Words &options) const {
  Rig changed = *this;
  for (const std::string &option : options) {
    changed.command_ = changed.command_.with({"-Xcicc", option});
    if (replays())
      changed.steps_.front().words.push_back(option);
  }
  return changed;
}

Compile Rig::runWhole(const std::string &text, const Conditions &conditions,
                      const std::stop_token &cancel) const {
  const ScratchFolder folder;
  return compile(placeIn(folder, command_, text), conditions, cancel);
}

Observation Rig::run(const std::string &text, const Conditions &conditions,
                     const std::stop_token &cancel) const {
  if (!replays())
    return runWhole(text, conditions, cancel).observation;
  const ScratchFolder folder;
  writeFile(folder / steps_.front().inputEndingIn(".ii"),
            formatted("# 1 \"prelude.h\" 3\n{}# 1 \"{}\"\n{}", prelude_->sliceFor(text),
                      command_.inputs.front(), expandKeywords(text)));
  Observation observation;
  for (const Step &step : steps_) {
    const Outcome outcome =
        cushrink::run(conditions.prepare(invocationOf(step, folder.path(), conditions.limits)), cancel);
    const std::string earlier = observation.output;
    observation = classify(
        outcome, {step.stage, step.stage == Stage::Ptxas ? folder / step.inputEndingIn(".ptx") : fs::path()});
    observation.output.insert(0, earlier);
    if (auto matched =
            conditions.match ? matchedFailure(*conditions.match, outcome.output, step.stage) : std::nullopt) {
      observation.result = Result::Fails;
      observation.failure = std::move(matched);
    }
    if (observation.result != Result::Compiles)
      break;
  }
  return observation;
}

} // namespace cushrink
