#include "cushrink/compiler/nvcc/partial.h"

#include "cushrink/compiler/nvcc/blame.h"
#include "cushrink/compiler/nvcc/steps.h"
#include "cushrink/failure/bisect.h"

namespace cushrink {
namespace {

std::string lastFunctionIn(StringRef output) {
  const std::vector<PassRun> passes = passesRunIn(output);
  return passes.empty() ? "" : passes.back().function;
}

/// The preprocessor, the front end and, if the goal lies there, ptxas. None if the plan lacks one.
std::vector<Step> stepsTowards(const Failure &goal, const std::vector<Step> &plan) {
  const Stage stage = goal.stage != Stage::Unknown                 ? goal.stage
                      : stepFor(plan, Stage::Ptxas, "") != nullptr ? Stage::Ptxas
                                                                   : Stage::Cicc;
  const Step *frontEnd = frontEndFor(plan, stage, goal.architecture);
  const Step *preprocessor = frontEnd != nullptr ? producerOf(plan, *frontEnd, ".ii") : nullptr;
  if (preprocessor == nullptr || !llvm::is_contained({Stage::Cudafe, Stage::Cicc, Stage::Ptxas}, stage))
    return {};
  std::vector steps = {*preprocessor, standingAlone(*frontEnd)};
  if (stage == Stage::Ptxas)
    steps.push_back(*stepFor(plan, stage, goal.architecture));
  return steps;
}

} // namespace

Words ciccPassLimit(int limit) { return {"--Xopt", formatted("-opt-bisect-limit={}", limit)}; }

std::optional<Compile> runStepsTowards(const Failure &goal, const Command &command,
                                       const Conditions &conditions, const Runner &runner) {
  if (command.sources().size() != 1)
    return std::nullopt;
  Compile result;
  const std::vector<Step> steps = stepsTowards(goal, planSteps(command, result.kept.path(), runner));
  for (const Step &step : steps) {
    Invocation invocation = invocationOf(step, command.folder, conditions.limits);
    invocation.environment.insert(invocation.environment.begin(), command.environment.begin(),
                                  command.environment.end());
    const bool namesPasses = step.stage == Stage::Cicc && goal.stage == Stage::Unknown;
    // Templates can make the front end this much slower, and a hang after it is noticed anyway.
    constexpr double slowestFrontEnd = 6;
    const double secondsToRead = (namesPasses ? slowestFrontEnd : 1) *
                                 static_cast<double>(result.inputBytes()) /
                                 conditions.suspicion.bytesPerSecond;
    invocation.limits.seconds =
        std::min(conditions.limits.seconds, conditions.suspicion.seconds + secondsToRead);
    if (namesPasses) {
      llvm::append_range(invocation.words, ciccPassLimit(unlimitedPasses));
      // Once a pass has begun the input has been read, and the time allowed for that is not needed.
      invocation.limits.sign = "BISECT";
      invocation.limits.secondsAfterSign = conditions.suspicion.seconds;
    }
    Outcome outcome = runner.run(conditions.prepare(invocation));
    if (namesPasses) {
      result.suspect = lastFunctionIn(outcome.output);
      outcome.output = withoutPassRuns(outcome.output);
    }
    outcome.seconds += result.observation.seconds;
    Circumstances circumstances = circumstancesOf(step, steps, command.folder, conditions.limits, runner);
    circumstances.match = conditions.match ? &*conditions.match : nullptr;
    result.observation = followedBy(std::move(result.observation), classify(outcome, circumstances));
    result.steps.push_back(step);
    if (result.observation.failure)
      result.failingStep = result.steps.size() - 1;
    if (result.observation.result != Result::Compiles)
      break;
  }
  return steps.empty() ? std::nullopt : std::optional(std::move(result));
}

std::string ciccSuspectOf(const Task &task, const Compile &original, const Limits &limits) {
  if (original.observation.failure->stage != Stage::Cicc || !original.failingStep)
    return "";
  if (original.suspect)
    return *original.suspect;
  Invocation invocation = invocationOf(original.steps[*original.failingStep], task.command.folder, limits);
  llvm::append_range(invocation.words, ciccPassLimit(unlimitedPasses));
  invocation.steady = true;
  return lastFunctionIn(task.runner.run(invocation).output);
}

} // namespace cushrink
