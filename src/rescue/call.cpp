#include "cushrink/compiler/compiler.h"
#include "cushrink/compiler/run/evidence.h"
#include "cushrink/compiler/tactics.h"
#include "cushrink/compiler/toolkit/hosts.h"
#include "cushrink/process/foreground.h"
#include "cushrink/rescue/rescue.h"
#include "cushrink/system/log.h"
#include "cushrink/system/machine.h"

namespace cushrink {
namespace {

using Cost = StepRemedy::Cost;

/// Of these, none can change what a valid program means.
std::vector<StepRemedy> remediesForCall(const Task &task, const Failure &failure, const Words &words,
                                        bool stepsWereTried) {
  const Command &command = task.command;
  std::vector<StepRemedy> remedies;
  const auto add = [&](const Variation &variation, Cost cost) {
    remedies.push_back({variation.label(), cost, {}, variation});
  };
  if (failure.kind == Kind::Crash && !stepsWereTried)
    remedies.push_back({"run again"});
  for (const char *flag : {"-lineinfo", "--generate-line-info", "-src-in-ptx", "-G", "--device-debug"})
    if (llvm::is_contained(words, flag))
      add({{}, {flag}}, Cost::Nothing);
  const std::vector<Variation> variations = command.compiler->tactics.variations(command, failure);
  for (const Variation &variation : variations)
    if (variation.label() == "-Xarch_device -g0")
      add(variation, Cost::Nothing);
  // An object of another major release has other structures for the runtime's calls.
  std::vector<Toolkit> others = findToolkits(*command.compiler);
  llvm::erase_if(others, [&](const Toolkit &other) {
    return other.version == task.toolkit.version ||
           StringRef(other.version).split('.').first != StringRef(task.toolkit.version).split('.').first;
  });
  const auto newer = llvm::upper_bound(others, task.toolkit, isOlder);
  std::rotate(others.begin(), newer, others.end());
  std::reverse(others.end() - (newer - others.begin()), others.end());
  const bool isHosts = failure.stage == Stage::Host || failure.stage == Stage::Cudafe;
  for (const Variation &variation :
       isHosts ? otherHostCompilers(command, /*onlyOlder=*/true) : std::vector<Variation>())
    add(variation, Cost::OtherRelease);
  for (const Toolkit &other : others)
    remedies.push_back({formatted("{} {}", command.compiler->description.name, other.version),
                        Cost::OtherRelease,
                        {},
                        {},
                        other});
  for (const Variation &variation : variations)
    if (variation.cost == Variation::Cost::LowersOptimisation && !isHosts &&
        (!stepsWereTried || variation.label() == "-G"))
      add(variation,
          containsAny(variation.label(), {"-O0", "-G"}) ? Cost::NoOptimisation : Cost::LowersOptimisation);
  return remedies;
}

} // namespace

int rescueCall(const Command &command, const fs::path &program, const Words &words, int status,
               const Recording &recording, std::vector<Rescue> &rescues) {
  Task task{command, {}, recording.conditions, Runner(allowanceOfThisProcess().cores)};
  task.toolkit = bindToolkit(task.command, "");
  const bool stepsWereTried = !rescues.empty() && rescues.back().change.empty();
  std::optional<Failure> failure = stepsWereTried ? std::optional(rescues.back().failure) : std::nullopt;
  if (!failure) {
    Compile compiled = compile(task.command, task.conditions, task.runner);
    weighEvidence(task, compiled);
    failure = compiled.observation.failure;
    // A crash that has not come again needs only another run.
    if (compiled.observation.result == Result::Compiles && status > shellsSignalBase)
      failure = classify({.ending = Ending::Signalled, .status = status - shellsSignalBase}, {}).failure;
  }
  rescues.clear();
  if (!failure)
    return status;
  std::vector<StepRemedy> remedies = remediesForCall(task, *failure, words, stepsWereTried);
  const Remembered remembered(recording.remedies, *failure, task.toolkit);
  std::ranges::stable_partition(
      remedies, [last = remembered.change()](const StepRemedy &each) { return each.change == last; });
  const auto found = task.runner.first(remedies.size(), [&](std::size_t at, const Runner &worker) {
    const StepRemedy &remedy = remedies[at];
    return compile(remedy.variation.applyTo(remedy.toolkit.value_or(task.toolkit).adopt(task.command)),
                   task.conditions, worker)
               .observation.result == Result::Compiles;
  });
  Rescue &rescue = rescues.emplace_back(Rescue{.failure = *failure});
  if (!found)
    return status;

  // The user's own words write the object and the dependency file where the build wants them.
  const StepRemedy &remedy = remedies[*found];
  log::warn("{}; cushrink compiles it again, with {}", failure->phrase(), remedy.change);
  Words call = words;
  const bool isCached = compilerOfProgram(program.string()) == nullptr;
  if (isCached && call.size() > 1 && compilerOfProgram(call[1]) != nullptr)
    call.erase(call.begin());
  call.front() = remedy.toolkit.value_or(task.toolkit).program;
  llvm::erase_if(call,
                 [&](const std::string &word) { return llvm::is_contained(remedy.variation.removed, word); });
  llvm::append_range(call, remedy.variation.added);
  status = shellStatusOf(inForeground([&] { return become(call.front(), call); }));
  if (status == 0) {
    rescue.change = remedy.change;
    rescue.cost = remedy.cost;
    remembered.keep(remedy.change);
  }
  return status;
}

} // namespace cushrink
