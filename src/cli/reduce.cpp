#include "cushrink/process/shell.h"
#include "cushrink/process/stop.h"
#include "cushrink/reduce/failure_oracle.h"
#include "cushrink/reduce/failure_target.h"
#include "cushrink/reduce/ptx_repro.h"
#include "cushrink/reduce/script_target.h"
#include "cushrink/report/anonymity.h"
#include "cushrink/report/output_folder.h"
#include "cushrink/system/error.h"
#include "cushrink/system/log.h"
#include "cushrink/system/machine.h"
#include "subject.h"

namespace cushrink {
namespace {

std::vector<Reference> referencesOf(const Options &options) {
  const auto toolkit = options.referenceToolkit.empty()
                           ? std::nullopt
                           : std::optional(chooseToolkit(options.referenceToolkit));
  std::vector<Reference> references;
  for (const std::string &flags : options.references)
    references.push_back({splitShell(flags), toolkit});
  if (references.empty() && toolkit)
    references.push_back({{}, toolkit});
  return references.empty() ? defaultReferences() : references;
}

/// One `cushrink reduce`, from the first compile to the last file.
class Job {
public:
  explicit Job(const Options &options)
      : options_(options), subject_(options), folder_(options.outputFolder(), subject_.task.command) {}

  int run() {
    const std::unique_ptr<Target> target = findTarget();
    if (target) {
      report_.original.result = Result::Fails;
      report_.original.failure = target->failure();
      log::info("{}", report_.title());
      if (options_.anonymize)
        usersWords_ = wordsOfUser(subject_.task);
      report_.reduction = reduce(*target, reductionOptions(target->failure()));
      report_.explanation.lines = linesBehind(report_.reduction->source);
      folder_.save(finishedReport(), options_.archive);
      explain(*report_.reduction);
    }
    const Report finished = finishedReport();
    if (target || (!options_.output.empty() && !folder_.holdsRepro()))
      folder_.save(finished, options_.archive && target);
    return conclude(options_, finished);
  }

private:
  /// Null if there is nothing to reduce; the report then says why.
  std::unique_ptr<Target> findTarget() {
    const Task &task = subject_.task;
    report_ = subject_.emptyReport();
    if (!options_.test.empty()) {
      const auto script = findProgram(fs::absolute(options_.test));
      if (!script)
        throw Error("the test script {} {}", options_.test,
                    isFile(options_.test) ? "is not executable; run chmod +x on it" : "does not exist");
      report_.script = script->lexically_normal();
      report_.original.cause = "Nothing to reduce: the test script does not exit with 0 on the input itself, "
                               "in a folder of its own.";
      return scriptTarget(task, *script);
    }
    if (options_.wrongCode) {
      report_.references = referencesOf(options_);
      report_.gpu = findGpu();
      report_.hostCompiler = hostCompilerOf({.steps = planSteps(task.command, scratchRoot())});
      report_.original.cause = "No wrong code: the program behaves as its reference build does.";
      for (const Reference &reference : report_.references)
        report_.explanation.workarounds.push_back(
            {Workaround::Type::LowerOptimisation, formatted("Build with `{}`", reference.describe()), true});
      auto target = wrongCodeTarget(task, report_.references);
      if (!target)
        report_.explanation.workarounds.clear();
      return target;
    }
    original_ = subject_.examine(report_);
    subject_.task.jobs =
        jobsThatFit(task.jobs, testLimits(original_->observation, task.conditions.limits, 0, 4).bytes);
    return original_->observation.failure ? failureTarget(task, *original_) : nullptr;
  }

  ReductionOptions reductionOptions(const Failure &failure) {
    ReductionOptions chosen{subject_.task.jobs,
                            options_.resume ? folder_.savedProgress(failure) : std::nullopt, usersWords_,
                            options_.anonymize};
    if (chosen.resumeFrom)
      log::info("Resuming from {}", counted(countTokens(chosen.resumeFrom->text), "token"));
    // The last check takes about as long as the first compile, and must fit in the budget too.
    chosen.started = [this] {
      startBudget(std::min(report_.original.seconds + 0.5, options_.timeBudget / 2));
    };
    // What is not renamed yet must not be written.
    if (!options_.anonymize)
      chosen.improved = [this](const Source &source, const Command &command) {
        folder_.saveProgress(report_, source, command);
      };
    return chosen;
  }

  void startBudget(double reserve) const {
    if (options_.timeBudget > 0)
      stopAfter(std::max(options_.timeBudget - reserve - options_.sinceStart.seconds(), 1e-3));
  }

  void explain(const Reduction &reduction) {
    if (!options_.test.empty() || !reduction.complete)
      return;
    try {
      startBudget(0);
      report_.ptx = reducePtxOf(reduction.repro, subject_.task, report_.failure());
      if (!options_.noSweep && options_.wrongCode)
        explainWrongCode(subject_.task, report_.failure(), report_.references.front(), reduction,
                         !options_.anonymize, report_.explanation);
      else if (!options_.noSweep && original_)
        explainRepro(subject_.task, original_->observation, reduction, !options_.anonymize,
                     report_.explanation);
    } catch (const Stopped &) {
      log::info("Stopped; the report has what was found so far");
    } catch (const Error &error) {
      log::warn("the repro is verified, but the report is not complete: {}", error.what());
    }
    acknowledgeStop();
  }

  Report finishedReport() const {
    Report finished = report_;
    subject_.restorePaths(finished);
    if (options_.anonymize)
      anonymise(finished, usersWords_);
    finished.seconds = options_.sinceStart.seconds();
    return finished;
  }

  const Options &options_;
  Subject subject_;
  OutputFolder folder_;
  std::optional<Compile> original_;
  Report report_;
  Words usersWords_;
};

} // namespace

int runReduce(const Options &options) { return Job(options).run(); }

} // namespace cushrink
