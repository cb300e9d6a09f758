#include "cushrink/explain/hunt.h"

#include "cushrink/explain/sweep.h"
#include "cushrink/system/log.h"
#include "cushrink/system/machine.h"
#include "cushrink/system/parallel.h"

namespace cushrink {

Command defaultCommandFor(const fs::path &file) {
  Words words = {"nvcc", "-c"};
  if (file.extension() == ".ptx") {
    const std::string text = readFile(file);
    const StringRef target = StringRef(text).split(".target").second.ltrim().take_while(isWordCharacter);
    words = {"ptxas", "-arch=" + (target.empty() ? "sm_90" : target.str())};
  } else if (file.extension() != ".cu") {
    llvm::append_range(words, Words{"-x", "cu"});
  }
  words.push_back(file.string().starts_with("-") ? "./" + file.string() : file.string());
  return parseCommand(words, fs::current_path());
}

Compile huntFailure(Task &task, bool anyToolkit) {
  // Between them: both back ends, both standards, and the flags that change the most. Needless ones are
  // dropped later.
  std::vector<Words> flagSets = {
      {"-arch=sm_90", "-std=c++20"},
      {"-arch=sm_80", "-std=c++17"},
      {"-arch=sm_120", "-std=c++20"},
      {"-arch=sm_90", "-std=c++20", "-G"},
      {"-arch=sm_90", "-std=c++20", "-rdc=true", "-lineinfo", "-src-in-ptx", "--use_fast_math"}};
  for (Words &flags : flagSets)
    llvm::append_range(flags, Words{"--extended-lambda", "--expt-relaxed-constexpr"});
  if (task.command.runsPtxas())
    flagSets = {{}, {"-O1"}, {"-O0"}, {"-g"}};
  std::vector<Toolkit> toolkits = anyToolkit ? toolkitsBeside(task.toolkit) : std::vector{task.toolkit};
  std::ranges::reverse(toolkits);
  std::ranges::stable_partition(
      toolkits, [&](const Toolkit &toolkit) { return toolkit.version == task.toolkit.version; });

  std::vector<std::optional<Compile>> compiles(flagSets.size() * toolkits.size());
  log::info("No command given: looking for a failure among {}", counted(compiles.size(), "configuration"));
  const auto commandAt = [&](std::size_t at) {
    return toolkits[at % toolkits.size()].adopt(task.command).with(flagSets[at / toolkits.size()]);
  };
  const auto failing =
      firstIndex(compiles.size(), jobsThatFit(task.jobs, task.conditions.limits.bytes), [&](std::size_t at) {
        Compile &result = compiles[at].emplace(compile(commandAt(at), task.conditions));
        if (!result.observation.failure)
          result.kept = ScratchFolder();
        return result.observation.failure.has_value();
      });
  const auto clean = llvm::find_if(
      compiles, [](const auto &result) { return result && result->observation.result == Result::Compiles; });
  const std::size_t chosen = failing.value_or(clean == compiles.end() ? 0 : clean - compiles.begin());
  task.command = commandAt(chosen);
  task.toolkit = toolkits[chosen % toolkits.size()];
  return std::move(compiles[chosen]).value_or(Compile());
}

} // namespace cushrink
