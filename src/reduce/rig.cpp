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

/// Each unit's cicc and ptxas, then nvlink on their cubins instead of on objects that the host compiler would
/// make.
std::vector<Step> stepsToLink(const std::vector<Step> &steps, StringRef architecture) {
  const Step *link = stepFor(steps, Stage::Nvlink, architecture);
  if (link == nullptr)
    return {};
  std::vector<Step> chosen;
  Step linking = *link;
  auto object = linking.words.begin();
  for (const Step &step : steps) {
    const Step *frontEnd = step.stage == Stage::Ptxas && step.architecture() == link->architecture()
                               ? producerOf(steps, step, ".ptx")
                               : nullptr;
    object = std::find_if(object, linking.words.end(), [](StringRef word) { return word.ends_with(".o"); });
    if (frontEnd == nullptr || object == linking.words.end())
      continue;
    *object = step.outputFile();
    chosen.insert(chosen.end(), {*frontEnd, step});
  }
  chosen.push_back(linking);
  return chosen;
}

/// Everything but the preprocessors, up to the host compiler's reading of what cudafe++ wrote.
std::vector<Step> stepsToHost(const std::vector<Step> &steps) {
  std::vector<Step> chosen;
  for (const Step &step : steps) {
    if (step.stage != Stage::Preprocessor)
      chosen.push_back(step);
    if (step.stage == Stage::Host && !step.inputEndingIn(".cudafe1.cpp").empty())
      return chosen;
  }
  return {};
}

/// What nvcc puts in place of device code, and the header that its kernel stubs include.
std::string codeAddedFor(const Step &host) {
  std::string code = "\nexit free cudaLaunchKernel\n";
  for (StringRef word : host.words)
    if (word.consume_front("-I"))
      code += tryReadFile(fs::path(word.str()) / "crt/host_runtime.h").value_or("");
  return code;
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
  const bool oneUnit = llvm::is_contained({Stage::Cudafe, Stage::Cicc, Stage::Ptxas, Stage::Host}, stage);
  if (oneUnit ? command.inputs.size() != 1 : stage != Stage::Nvlink)
    return std::nullopt;
  const ScratchFolder folder;
  const std::vector<Step> steps = planSteps(placeIn(folder, command, ""), ".");
  const Step *frontEnd = frontEndFor(steps, stage, architecture);
  if (frontEnd == nullptr || frontEnd->inputEndingIn(".ii").empty())
    return std::nullopt;
  Rig rig(command);
  rig.prelude_ = std::move(prelude);
  if (stage == Stage::Host) {
    rig.steps_ = stepsToHost(steps);
    if (rig.steps_.empty())
      return std::nullopt;
    // Of the stubs' header, this skips the part that would need all of the prelude's mathematics.
    rig.steps_.back().words.emplace_back("-D__COMMON_FUNCTIONS_H__");
    rig.addedCode_ = codeAddedFor(rig.steps_.back());
    return rig;
  }
  rig.steps_ = oneUnit ? std::vector{*frontEnd} : stepsToLink(steps, architecture);
  if (stage == Stage::Ptxas)
    rig.steps_.push_back(*stepFor(steps, stage, architecture));
  if (!oneUnit && rig.steps_.size() != 2 * command.inputs.size() + 1)
    return std::nullopt;
  // Otherwise cicc reads the file that cudafe++ would have written.
  for (Step &step : rig.steps_)
    if (step.stage == Stage::Cicc && !llvm::is_contained(step.words, "--gen_module_id_file"))
      step.words.insert(step.words.begin() + 1, "--gen_module_id_file");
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
  const auto files = filesOf(text, command_);
  auto unit = files.begin();
  Observation observation;
  for (const Step &step : steps_) {
    if (step.stage == Stage::Cicc || step.stage == Stage::Cudafe) {
      const auto &[name, code] = files.size() > 1 ? *unit++ : *unit;
      writeFile(folder / step.inputEndingIn(".ii"),
                formatted("# 1 \"prelude.h\" 3\n{}# 1 \"{}\"\n{}", prelude_->sliceFor(code + addedCode_),
                          name, expandKeywords(code)));
    }
    const Outcome outcome =
        cushrink::run(conditions.prepare(invocationOf(step, folder.path(), conditions.limits)), cancel);
    const std::string earlier = observation.output;
    observation = classify(
        outcome,
        {step.stage, step.stage == Stage::Ptxas ? folder / step.inputEndingIn(".ptx") : fs::path(),
         [&](StringRef line) { return sourceHasError(line, steps_, folder.path(), conditions.limits); }});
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
