#include "cushrink/compiler/nvcc/nvcc.h"

#include "cushrink/compiler/nvcc/blame.h"
#include "cushrink/compiler/nvcc/code_size.h"
#include "cushrink/compiler/nvcc/foreign.h"
#include "cushrink/compiler/nvcc/forms.h"
#include "cushrink/compiler/nvcc/options.h"
#include "cushrink/compiler/nvcc/partial.h"
#include "cushrink/compiler/nvcc/readers.h"
#include "cushrink/compiler/nvcc/shortcut.h"
#include "cushrink/compiler/nvcc/steps.h"
#include "cushrink/compiler/toolkit/hosts.h"
#include "cushrink/compiler/toolkit/locator.h"
#include "cushrink/language/cuda/line_markers.h"

namespace cushrink {
namespace {

class Nvcc : public Compiler {
public:
  Nvcc(const Locator &locator, const Tactics &tactics)
      : Compiler({.name = "nvcc",
                  .options = nvccOptions(),
                  .fileName = R"(nvcc(?:\.exe)?)",
                  .place = "bin/nvcc",
                  .servesCMake = true,
                  .hostOption = "-ccbin",
                  .measuringFlag = "-Xptxas=-v",
                  .lastHeadersFlag = "-Xcompiler=-idirafter,"},
                 locator, tactics) {}

  Command read(Command command, Words arguments) const override {
    return readNvccArguments(std::move(command), std::move(arguments));
  }

  bool isSource(const Command &command, const fs::path &input) const override {
    return isOneOf(input.extension().string(), {".cu", ".ptx"}) ||
           (command.valueOf("-x") == "cu" && Compiler::isSource(command, input));
  }

  std::vector<Words> argumentsFor(const fs::path &file) const override {
    if (languageWithSuffix(suffixOf(file)) != languages().front())
      return {};
    // Between them: both back ends, both standards, and the flags that change the most. Needless ones are
    // dropped later.
    std::vector<Words> sets = {
        {"-arch=sm_90", "-std=c++20"},
        {"-arch=sm_80", "-std=c++17"},
        {"-arch=sm_120", "-std=c++20"},
        {"-arch=sm_90", "-std=c++20", "-G"},
        {"-arch=sm_90", "-std=c++20", "-rdc=true", "-lineinfo", "-src-in-ptx", "--use_fast_math"}};
    for (Words &flags : sets)
      llvm::append_range(flags, Words{"--extended-lambda", "--expt-relaxed-constexpr"});
    sets.emplace(sets.begin());
    for (Words &flags : sets)
      llvm::append_range(flags, file.extension() == ".cu" ? Words{"-c"} : Words{"-x", "cu", "-c"});
    return sets;
  }

  Compile compile(const Command &command, const Conditions &conditions, const Runner &runner) const override {
    Compile result;
    Invocation invocation = invocationOf(command, result.kept.path(), conditions.limits);
    // With -v nvcc names each step before it runs it, so the last one named is the one that failed.
    invocation.words.emplace_back("-v");
    const Outcome outcome = runner.run(conditions.prepare(invocation));
    Step driver{outcome.crash ? stageNamed(outcome.crash->program) : Stage::Unknown};
    result.steps = parseSteps(outcome.output, &driver.output);
    for (std::size_t next = 0; next <= result.steps.size(); ++next) {
      const Step &step = next == 0 ? driver : result.steps[next - 1];
      Circumstances circumstances =
          circumstancesOf(step, result.steps, command.folder, conditions.limits, runner);
      circumstances.match = conditions.match ? &*conditions.match : nullptr;
      Outcome ofStep = next == result.steps.size() ? outcome : Outcome();
      ofStep.output = step.output;
      Observation seen = classify(ofStep, circumstances);
      if (seen.failure && !result.observation.failure && next > 0)
        result.failingStep = next - 1;
      result.observation = followedBy(std::move(result.observation), std::move(seen));
    }
    if (result.observation.result == Result::Compiles)
      result.observation.code = codeSizeOf(result.steps);
    return result;
  }

  std::optional<Compile> compileTowards(const Failure &goal, const Command &command,
                                        const Conditions &conditions, const Runner &runner) const override {
    return runStepsTowards(goal, command, conditions, runner);
  }

  Command withoutSourceOptions(const Command &command) const override {
    // A program would lack its `main`.
    return Compiler::withoutSourceOptions(isOneOf(command.mode(), {"", "-link"}) ? command.with({"-c"})
                                                                                 : command);
  }

  std::vector<Step> plan(const Command &command, const fs::path &kept, const Runner &runner) const override {
    return planSteps(command, kept, runner);
  }

  std::string preprocess(const Command &command, StringRef code, const Runner &runner) const override {
    return cushrink::preprocess(command, Stage::Cicc, code, runner);
  }

  Words headersOf(const Command &command, const Runner &runner) const override {
    const ScratchFolder kept;
    Words headers;
    for (const Step &step : planSteps(command, kept.path(), runner)) {
      if (step.stage != Stage::Preprocessor)
        continue;
      Invocation preprocessing = invocationOf(step, command.folder, {});
      preprocessing.environment.insert(preprocessing.environment.begin(), command.environment.begin(),
                                       command.environment.end());
      runner.run(preprocessing);
      llvm::append_range(headers, filesIn(tryReadFile(step.outputFile()).value_or("")));
    }
    return headers;
  }

  ScriptCall scriptCall(const Command &command) const override {
    return {findingNvcc.str(), "", shellCallOf(command, "\"$NVCC\""), {}, shellCallOf(command, "nvcc")};
  }
};

class NvccTactics : public Tactics {
public:
  bool hasControlFor(const Task &task, const Compile &compiled) const override {
    return hasNvccControl(task, compiled);
  }

  std::size_t forms() const override { return nvccForms; }

  std::optional<Form> form(std::size_t index, const Task &task, const Compile &original) const override {
    return nvccForm(index, task, original);
  }

  std::optional<Form> plainerForm(const Form &reduced, const Task &task,
                                  const Failure &failure) const override {
    return plainNvccForm(reduced, task, failure);
  }

  std::optional<Replay> shortcut(const Command &command, const Failure &failure,
                                 const SharedLanguage &language, const Runner &runner) const override {
    return nvccShortcut(command, failure, language, runner);
  }

  std::string suspectOf(const Task &task, const Compile &original, const Limits &limits) const override {
    return ciccSuspectOf(task, original, limits);
  }

  std::vector<std::pair<Command, Failure>> controls(const Command &command,
                                                    const Failure &failure) const override {
    const Failure last{.stage = Stage::Ptxas, .architecture = failure.architecture};
    const Command whole = command.with({"-cubin"});
    if (failure.stage == Stage::Ptxas)
      return {{whole.with({"-Xptxas", "-O0"}), last}};
    if (failure.stage == Stage::Cicc)
      return {{whole.has("-G") ? whole.without("-G") : whole.with({"-G"}), last},
              {whole.with({"-Xcicc", "-O0"}), last}};
    return {};
  }

  std::vector<Variation> variations(const Command &command, const Failure &failure) const override {
    const bool inDeviceCode = failure.stage != Stage::Cudafe && failure.stage != Stage::Host;
    std::vector<Variation> variations =
        inDeviceCode ? std::vector<Variation>() : otherHostCompilers(command, /*onlyOlder=*/false);
    for (const char *flag : {"-lineinfo", "-std=c++17", "-std=c++20", "-rdc=true", "--use_fast_math"})
      variations.push_back({{flag}});
    if (failure.stage == Stage::Ptxas || failure.stage == Stage::Runtime)
      addLevels({"-Xptxas"}, variations);
    if (inDeviceCode)
      addLevels({"-Xcicc"}, variations);
    variations.push_back({{"-G"}, {}, Variation::Cost::LowersOptimisation});
    if (inDeviceCode && failure.stage != Stage::Runtime)
      addArchitectures("-arch=sm_", failure.architecture, variations);
    return variations;
  }

  std::optional<Command> withPassLimit(const Command &command, const Failure &failure,
                                       int limit) const override {
    if (failure.stage != Stage::Cicc)
      return std::nullopt;
    return command.with({"-Xcicc", llvm::join(ciccPassLimit(limit), ",")});
  }

  std::vector<Replay> otherReaders(const Task &task, const Form &form) const override {
    return otherReadersFor(task, form);
  }
};

} // namespace

const StringRef findingNvcc = R"sh(# To choose a toolkit: NVCC=/path/to/nvcc sh repro.sh
NVCC=${NVCC:-nvcc}
case $NVCC in /*) ;; */*) NVCC=$PWD/$NVCC ;; esac
)sh";

const Compiler &nvccCompiler() {
  static const Locator locator("NVCC");
  static const NvccTactics tactics;
  static const Nvcc compiler(locator, tactics);
  return compiler;
}

} // namespace cushrink
