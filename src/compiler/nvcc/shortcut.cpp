#include "cushrink/compiler/nvcc/shortcut.h"

#include "cushrink/compiler/nvcc/blame.h"
#include "cushrink/compiler/nvcc/steps.h"
#include "cushrink/language/cuda/keywords.h"

namespace cushrink {
namespace {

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

/// Empty if the plan lacks one.
std::vector<Step> stepsUpTo(const Failure &failure, const std::vector<Step> &plan, std::size_t units) {
  const Step *frontEnd = frontEndFor(plan, failure.stage, failure.architecture);
  if (frontEnd == nullptr || frontEnd->inputEndingIn(".ii").empty())
    return {};
  if (failure.stage == Stage::Host)
    return stepsToHost(plan);
  std::vector<Step> steps =
      failure.stage == Stage::Nvlink ? stepsToLink(plan, failure.architecture) : std::vector{*frontEnd};
  if (failure.stage == Stage::Ptxas)
    steps.push_back(*stepFor(plan, failure.stage, failure.architecture));
  llvm::transform(steps, steps.begin(), standingAlone);
  return failure.stage == Stage::Nvlink && steps.size() != 2 * units + 1 ? std::vector<Step>() : steps;
}

struct StepReplay {
  std::vector<Step> steps;
  Words inputs;
  SharedLanguage language;
  /// Code that a later step adds to each text, and that needs its own part of the prelude.
  std::string addedCode;

  Observation operator()(const std::string &text, const Conditions &conditions, const Runner &runner) const {
    return runIn(ScratchFolder(), text, conditions, runner);
  }

  Observation runIn(const ScratchFolder &folder, const std::string &text, const Conditions &conditions,
                    const Runner &runner) const {
    const NamedTexts files = filesOf(text, inputs);
    auto unit = files.begin();
    Observation seen;
    for (const Step &step : steps) {
      Invocation invocation = invocationOf(step, folder.path(), conditions.limits);
      if (step.stage == Stage::Cicc || step.stage == Stage::Cudafe) {
        const auto &[name, code] = files.size() > 1 ? *unit++ : *unit;
        const fs::path input = step.inputEndingIn(".ii");
        const std::string opening =
            formatted("# 1 \"prelude.h\" 3\n{}# 1 \"{}\"\n", language->preludeFor(code + addedCode), name);
        writeFile(folder / input, opening + expandKeywords(code));
        if (conditions.oneOfMany)
          invocation.opening = {input.filename(), opening.size(), digestOf(opening)};
      }
      const double before = seen.seconds;
      const double leadIn = seen.leadInSeconds + seen.cpuSeconds;
      if (std::optional<ProgramLimits> &culprit = invocation.limits.culprit;
          culprit && &step == &steps.back()) {
        culprit->seconds = std::max(culprit->seconds, conditions.timesLeadIn * leadIn);
        invocation.limits.seconds = std::max(invocation.limits.seconds, conditions.timesLeadIn * leadIn);
      }
      seen = followedBy(
          std::move(seen),
          conditions.observe(invocation,
                             circumstancesOf(step, steps, folder.path(), conditions.limits, runner), runner));
      seen.seconds += before;
      seen.leadInSeconds = leadIn;
      if (seen.result != Result::Compiles)
        break;
    }
    return seen;
  }
};

} // namespace

std::optional<Replay> nvccShortcut(const Command &command, const Failure &failure,
                                   const SharedLanguage &language, const Runner &runner) {
  const bool oneUnit =
      llvm::is_contained({Stage::Cudafe, Stage::Cicc, Stage::Ptxas, Stage::Host}, failure.stage);
  if (oneUnit ? command.inputs.size() != 1 : failure.stage != Stage::Nvlink)
    return std::nullopt;
  const ScratchFolder folder;
  StepReplay replay{
      stepsUpTo(failure, planSteps(placeIn(folder, command, ""), ".", runner), command.inputs.size()),
      command.inputs, language};
  if (replay.steps.empty())
    return std::nullopt;
  if (failure.stage == Stage::Host) {
    // Of the stubs' header, this skips the part that would need all of the prelude's mathematics.
    replay.steps.back().words.emplace_back("-D__COMMON_FUNCTIONS_H__");
    if (failure.line != 0)
      replay.steps.back().words.emplace_back("-fsyntax-only");
    replay.addedCode = codeAddedFor(replay.steps.back());
  }
  return Replay(command, std::move(replay));
}

DeviceCompiler deviceCompilerFor(const Command &command, const SharedLanguage &language,
                                 const Runner &runner) {
  const ScratchFolder folder;
  const std::vector<Step> plan = planSteps(placeIn(folder, command.with({"-cubin"}), ""), ".", runner);
  const StepReplay replay{stepsUpTo({.stage = Stage::Ptxas}, plan, 1), command.inputs, language};
  return [replay](const std::string &text, const Conditions &conditions, const Runner &own) {
    DeviceCode code;
    code.seen = replay.steps.empty() ? Observation{.result = Result::Unsupported}
                                     : replay.runIn(code.folder, text, conditions, own);
    if (code.seen.result == Result::Compiles) {
      code.ptx = readFile(code.folder / replay.steps.front().outputFile());
      code.cubin = code.folder / replay.steps.back().outputFile();
    }
    return code;
  };
}

} // namespace cushrink
