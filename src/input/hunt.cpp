#include "cushrink/input/hunt.h"

#include "cushrink/compiler/compiler.h"
#include "cushrink/compiler/run/evidence.h"
#include "cushrink/system/error.h"
#include "cushrink/system/log.h"

namespace cushrink {

namespace {

/// The first compiler in the table that reads the file, and the commands worth trying, without the file.
std::pair<const Compiler *, std::vector<Words>> readerOf(const fs::path &file) {
  for (const Compiler *compiler : compilers())
    if (std::vector<Words> sets = compiler->argumentsFor(file); !sets.empty())
      return {compiler, std::move(sets)};
  throw Error("no compiler reads {}", file);
}

} // namespace

Command defaultCommandFor(const fs::path &file) {
  auto [compiler, sets] = readerOf(file);
  sets.front().push_back(file.string().starts_with("-") ? "./" + file.string() : file.string());
  return compiler->read(
      {.program = compiler->description.name.str(), .folder = fs::current_path(), .compiler = compiler},
      sets.front());
}

Compile huntFailure(Task &task, const std::vector<Words> &flagSets, bool anyToolkit) {
  std::vector<Toolkit> toolkits =
      anyToolkit ? toolkitsBeside(*task.command.compiler, task.toolkit, task.sweptToolkits)
                 : std::vector{task.toolkit};
  std::ranges::reverse(toolkits);
  std::ranges::stable_partition(
      toolkits, [&](const Toolkit &toolkit) { return toolkit.version == task.toolkit.version; });

  std::vector<std::optional<Compile>> compiles(flagSets.size() * toolkits.size());
  log::info("No command given: looking for a failure among {}", counted(compiles.size(), "configuration"));
  const auto commandAt = [&](std::size_t at) {
    return toolkits[at % toolkits.size()].adopt(task.command).with(flagSets[at / toolkits.size()]);
  };
  const auto failing = task.runner.first(compiles.size(), [&](std::size_t at, const Runner &runner) {
    const Task trial{commandAt(at), toolkits[at % toolkits.size()], task.conditions, runner};
    Compile &result = compiles[at].emplace(compile(trial.command, trial.conditions, runner));
    weighEvidence(trial, result);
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
