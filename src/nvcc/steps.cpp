#include "cushrink/nvcc/steps.h"

#include "cushrink/process/reaper.h"
#include "cushrink/process/shell.h"

#include <array>

namespace cushrink {
namespace {

constexpr std::array<StringRef, 8> stageNames = {"unknown", "preprocessor", "cudafe++", "cicc",
                                                 "ptxas",   "nvlink",       "host",     "runtime"};

Stage stageOf(const Words &words) {
  const std::string program = fs::path(words.front()).filename();
  if (const Stage named = stageNamed(program); named != Stage::Unknown)
    return named;
  if (llvm::is_contained(words, "-E"))
    return Stage::Preprocessor;
  return llvm::is_contained(words, "-c") ? Stage::Host : Stage::Unknown;
}

/// nvcc finds its programs in the PATH that it sets itself.
std::string locate(const std::string &program, const Words &environment) {
  if (StringRef(program).contains('/'))
    return program;
  for (StringRef setting : llvm::reverse(environment)) {
    if (!setting.consume_front("PATH="))
      continue;
    for (const StringRef folder : llvm::split(setting, ':'))
      if (const fs::path path = fs::path(folder.str()) / program; isFile(path))
        return path;
  }
  return program;
}

} // namespace

StringRef nameOf(Stage stage) { return stageNames.at(static_cast<std::size_t>(stage)); }

Stage stageNamed(StringRef name) {
  const auto *found = llvm::find(stageNames, name);
  return found == stageNames.end() ? Stage::Unknown : static_cast<Stage>(found - stageNames.begin());
}

std::string Step::inputEndingIn(StringRef suffix) const {
  for (std::size_t at = words.size(); at-- > 1;)
    if (StringRef(words[at]).ends_with(suffix) && words[at - 1] != "-o" && !words[at - 1].ends_with("_name"))
      return words[at];
  return "";
}

std::string Step::outputFile() const {
  const auto flag = llvm::find(words, "-o");
  return words.end() - flag > 1 ? flag[1] : "";
}

std::string Step::architecture() const {
  for (std::size_t at = 0; at < words.size(); ++at) {
    const auto [name, value] = StringRef(words[at]).split('=');
    if (isOneOf(name, {"-arch", "--arch", "--gpu-name"}) && (!value.empty() || at + 1 < words.size()))
      return replaceAll(value.empty() ? words[at + 1] : value, "compute_", "sm_");
  }
  return "";
}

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

Invocation invocationOf(const Command &command, const fs::path &kept, const Limits &limits) {
  Invocation invocation{command.words(), command.folder, command.environment, limits};
  // The messages that we read are the English ones.
  llvm::append_range(invocation.environment, Words{"NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS", "LC_ALL=C",
                                                   "TMPDIR=" + (command.folder / kept).string()});
  const bool severalOutputs =
      command.inputs.size() > 1 && !isOneOf(command.mode(), {"", "-link", "-dlink", "-lib"});
  llvm::append_range(invocation.words, severalOutputs ? Words{"-odir", kept} : Words{"-o", kept / "output"});
  if (!command.runsPtxas())
    llvm::append_range(invocation.words, Words{"--keep", "--keep-dir", kept});
  return invocation;
}

Invocation invocationOf(const Step &step, const fs::path &folder, const Limits &limits) {
  Invocation invocation{step.words, folder, step.environment, limits};
  invocation.words.front() = locate(step.words.front(), step.environment);
  llvm::append_range(invocation.environment, Words{"LC_ALL=C", "TMPDIR=" + scratchRoot().string()});
  return invocation;
}

std::vector<Step> planSteps(const Command &command, const fs::path &kept) {
  if (command.runsPtxas())
    return {};
  Invocation invocation = invocationOf(command, kept, {});
  invocation.words.emplace_back("--dryrun");
  const Outcome outcome = run(invocation);
  return outcome.succeeded() ? parseSteps(outcome.output) : std::vector<Step>();
}

} // namespace cushrink
