#include "cushrink/explain/user_line.h"
#include "cushrink/process/shell.h"
#include "cushrink/report/anonymity.h"
#include "cushrink/report/output_folder.h"
#include "cushrink/system/error.h"
#include "cushrink/system/log.h"
#include "cushrink/target/failure_target.h"
#include "cushrink/target/head_start.h"
#include "cushrink/target/script_target.h"
#include "cushrink/target/step_repro.h"
#include "subject.h"
#include "wrong_code.h"

namespace cushrink {
namespace {

/// The same for two inputs only if the user's files in them are.
std::string digestOfInput(const Source &input) {
  std::string digests;
  for (const Origins::File &file : input.origins.files())
    if (file.role != Origins::Role::Library && isFile(file.name))
      digests += digestOf(readFile(file.name));
  return digestOf(digests);
}

/// One `cushrink reduce`, from the first compile to the last file.
class Job {
public:
  Job(const Options &options, const Runner &runner)
      : options_(options), runner_(runner), folder_(options.outputFolder()), subject_(options, runner) {
    folder_.requireApartFrom(subject_.task.command);
    if (options.anonymize) {
      secrets_ = secretsOf(subject_.task);
      gate_ = Gate(secrets_->words);
      log::setFilter(gate_);
    }
  }

  int run() {
    const std::unique_ptr<Target> target = findTarget();
    if (!target)
      return publish(/*saves=*/!options_.output.empty() && !folder_.holdsRepro(), /*prints=*/true);
    report_.original.result = Result::Fails;
    report_.original.failure = target->bug->failure();
    log::info("{}", report_.title());
    const Reduction &reduction =
        report_.reduction.emplace(headStart_ ? headStart_->finish() : reduce(*target, reductionOptions()));
    report_.explanation.lines = linesBehind(reduction.source, reduction.repro.language->traits.lexer);
    report_.explanation.userLine = usersLineOf(reduction, report_.failure());
    if (!reduction.verification.remark.empty())
      report_.findings.push_back(reduction.verification.remark);
    report_.finished = false;
    publish(/*saves=*/true, /*prints=*/false);
    constexpr std::size_t mostShownBytes = 2000;
    if (!options_.noSweep && !options_.anonymize && reduction.complete)
      log::info("The repro is verified, and is in {}. Ctrl-C skips the rest.\n\n{}", folder_.path(),
                shortened(reduction.repro.text, mostShownBytes));
    report_.finished =
        reduction.complete && explain(*(headStart_ ? headStart_->target() : *target).bug, reduction);
    return publish(/*saves=*/true, /*prints=*/true);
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
    if (options_.wrongCode)
      return wrongCode_.emplace(options_, task, report_).target();
    original_ = subject_.examine(report_, [this](const Task &first) { return compileWithHeadStart(first); });
    if (original_->observation.failure)
      return failureTarget(task, *original_);
    const std::string script = subject_.windowsTest();
    if (script.empty())
      return nullptr;
    original_.reset();
    report_ = subject_.emptyReport();
    report_.findings = {"Linux does not show the failure, so it was reduced with nvcc.exe as the test."};
    report_.script = fs::absolute(folder_.path() / "windows-test.sh");
    writeAtomically(report_.script, script, /*executable=*/true);
    return scriptTarget(task, report_.script);
  }

  Compile compileWithHeadStart(const Task &first) {
    if (runner_.jobs() == 1 || options_.resume)
      return findFailure(first);
    auto begun = std::make_unique<HeadStart>(subject_.task, reductionOptions());
    Compile compiled = compileWithChances(first);
    // The limit of an endless compile may have been set too low, which only the weighing tells.
    if (const std::optional<Failure> &failure = compiled.observation.failure;
        failure && !failure->isEndless() && !first.command.sources().empty() && !begun->isOn(failure)) {
      begun.reset();
      begun = std::make_unique<HeadStart>(subject_.task, reductionOptions(), &compiled);
    }
    weighEvidence(first, compiled);
    if (begun->confirm(compiled.observation.failure))
      headStart_ = std::move(begun);
    return compiled;
  }

  OutputFolder::Progress progressAt(Source source) const {
    source.origins.rename([&](const std::string &name) { return subject_.usersPath(name); });
    return {report_.failure().signature, inputDigest_, std::move(source)};
  }

  std::optional<Source> savedTextFor(const Source &input) {
    inputDigest_ = digestOfInput(input);
    std::optional<OutputFolder::Progress> saved = options_.resume ? folder_.savedProgress() : std::nullopt;
    if (!saved)
      return std::nullopt;
    saved->source.origins.rename([&](const std::string &name) { return subject_.tasksPath(name); });
    // The first release saved no digest, but the names of the files.
    const bool sameInput =
        (saved->inputDigest.empty() ? digestOfInput(saved->source) : saved->inputDigest) == inputDigest_;
    // A bug of a batch may be reduced from another record each night.
    if (!sameInput && subject_.isRecorded() && options_.command.empty())
      return std::nullopt;
    if (saved->signature != report_.failure().signature || !sameInput)
      throw Error("{} holds the reduction of another {}; leave out --resume to replace it", folder_.path(),
                  sameInput ? "failure, " + saved->signature : "input");
    log::info("Resuming from {}", counted(subject_.task.command.compiler->languageOf(subject_.task.command)
                                              ->traits.lexer.count(saved->source.text),
                                          "token"));
    return std::move(saved->source);
  }

  ReductionOptions reductionOptions() {
    ReductionOptions chosen{runner_, [this](const Source &input) { return savedTextFor(input); }, secrets_};
    // The last check takes about as long as the first compile, and must fit in the budget too. That of a
    // slow or large compile may have to raise a count in several steps.
    constexpr double secondsToWrite = 0.5, checksAtALimit = 3;
    chosen.started = [this] {
      const double checks = report_.failure().isEndless() ? checksAtALimit : 1;
      startBudget(std::min(checks * report_.original.seconds + secondsToWrite, options_.timeBudget / 2));
    };
    // What is not disguised yet must not be written.
    if (!options_.anonymize)
      chosen.improved = [this](const Source &source, const Command &command) {
        folder_.saveProgress(report_, progressAt(source), command);
      };
    return chosen;
  }

  void startBudget(double reserve) const {
    if (options_.timeBudget > 0)
      runner_.stop().makeAfter(options_.timeBudget - reserve - options_.sinceStart.seconds());
  }

  /// False if it was cut short.
  bool explain(const Bug &bug, const Reduction &reduction) {
    const Task &task = subject_.task;
    if (!report_.script.empty())
      return true;
    const double reproSeconds = options_.sinceStart.seconds();
    try {
      startBudget(0);
      subject_.addWindowsFindings(report_);
      if (original_)
        llvm::append_range(report_.findings,
                           task.command.compiler->findingsOn(
                               task, *original_, Replay(reduction.repro.command), reduction.repro.text));
      // A compile that is slow by its size gives the next step an input that must stay large.
      if (reduction.verification.changedText.empty())
        report_.stepReduction = reduceFailingStep(reduction.repro, task, bug.failure());
      // The whole job should take at most twice as long as the repro did, or this much longer.
      constexpr double leastSeconds = 15;
      const double secondsLeft =
          std::max(reproSeconds, leastSeconds) - (options_.sinceStart.seconds() - reproSeconds);
      if (wrongCode_)
        wrongCode_->explain(bug, reduction);
      else if (!options_.noSweep && original_)
        explainRepro(task, *original_, bug, reduction, !options_.anonymize && subject_.hasUsersFiles(),
                     secondsLeft, report_.explanation);
    } catch (const Stopped &) {
      log::info("Stopped; the report has what was found so far");
      return false;
    } catch (const Error &error) {
      log::warn("the repro is verified, but the report is not complete: {}", error.what());
    }
    return true;
  }

  int publish(bool saves, bool prints) {
    Report report = report_;
    subject_.restorePaths(report);
    const Gate gate = secrets_ ? anonymise(report, *secrets_, gate_) : gate_;
    report.seconds = options_.sinceStart.seconds();
    report.spending = runner_.spending();
    if (saves)
      folder_.save(report, gate,
                   report.reduction ? std::optional(progressAt(report.reduction->source)) : std::nullopt,
                   options_.archive && report.reduction);
    return prints ? conclude(options_, report, gate) : Found;
  }

  const Options &options_;
  const Runner &runner_;
  OutputFolder folder_;
  Subject subject_;
  std::optional<Secrets> secrets_;
  Gate gate_;
  std::optional<Compile> original_;
  std::string inputDigest_;
  Report report_;
  std::optional<WrongCodeJob> wrongCode_;
  std::unique_ptr<HeadStart> headStart_;
};

} // namespace

int runReduce(const Options &options, const Runner &runner) { return Job(options, runner).run(); }

} // namespace cushrink
