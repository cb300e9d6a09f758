#include "cushrink/investigation/failure/failure.h"

#include "cushrink/investigation/failure/early.h"
#include "cushrink/investigation/failure/explanation.h"
#include "cushrink/investigation/failure/step_repro.h"

namespace cushrink {

const Target &FailureInvestigation::target() {
  if (target_->task.command.sources().empty())
    throw Error(
        "the command links objects, and a repro needs their sources. Put cushrink before the build that "
        "makes them, as in `cushrink reduce -- make`, or name the sources: `nvcc -rdc=true -dlink a.cu "
        "b.cu`");
  return *target_;
}

std::optional<Workaround> FailureInvestigation::findWorkaround(const Runner &runner) const {
  return earlyWorkaround(target_->task, target_->original, runner);
}

void FailureInvestigation::explain(const Bug &bug, const Scope &scope) {
  const Task &task = target_->task;
  Report &report = brief_.report;
  const Reduction &reduction = *report.reduction;
  const Stopwatch stopwatch;
  llvm::append_range(report.findings,
                     task.command.compiler->tactics.findingsOn(
                         task, target_->original, Replay(reduction.repro.command), reduction.repro.text));
  if (auto file = task.command.compiler->tactics.attachmentFor(reduction.repro.command, reduction.repro.text,
                                                               task.runner)) {
    report.findings.push_back(formatted("`{}` holds {}.", file->name, file->description));
    report.attachments.emplace_back(std::move(file->name), std::move(file->text));
  }
  // A compile that is slow by its size gives the next step an input that must stay large.
  if (reduction.verification.changedText.empty())
    report.stepReduction = reduceFailingStep(reduction.repro, *target_);
  if (const auto &caller = brief_.input.caller; caller && !report.anonymous)
    reduceCaller(caller->task, *target_, report);
  if (scope.sweeps)
    explainRepro(*target_, bug, reduction, scope.mayQuoteSource, scope.seconds - stopwatch.seconds(),
                 report.explanation);
}

void FailureInvestigation::sweep() { brief_.report.explanation = explainCommand(*target_); }

std::string FailureInvestigation::scriptLines(const Command &command, const ScriptCall &call) const {
  // How often a flaky failure is given the chance to show.
  constexpr int flakyRuns = 50;
  const std::optional<Reduction> &reduction = brief_.report.reduction;
  const bool flaky = reduction && reduction->verification.isFlaky();
  return linesBeforeCall(command, call) +
         (flaky ? formatted("# The failure is flaky.\nfor _ in $(seq {}); do\n  {} || exit\ndone\n",
                            flakyRuns, call.line)
                : call.line + "\n");
}

std::unique_ptr<Investigation> claimFailure(const Brief &brief, const Task &task, const Compile &original) {
  return std::make_unique<FailureInvestigation>(brief, std::make_unique<FailureTarget>(task, original));
}

} // namespace cushrink
