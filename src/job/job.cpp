#include "cushrink/job/job.h"

#include "cushrink/explain/user_line.h"
#include "cushrink/investigation/inquiry.h"
#include "cushrink/job/presentation.h"
#include "cushrink/job/resumption.h"
#include "cushrink/process/shell.h"
#include "cushrink/report/anonymity.h"
#include "cushrink/system/log.h"

#include <thread>

namespace cushrink {
namespace {

using Goal = JobRequest::Goal;

/// A text without headers compiles in this share of the original's time, and in all of it at this size.
constexpr double leastShare = 0.3, bytesOfALibrary = 1'000'000;

class Job {
public:
  explicit Job(const JobRequest &request) : request_(request), question_(request.question) {
    if (request.goal != Goal::Reduce)
      startBudget(0);
    if (request.goal == Goal::Reduce || request.outputIsNamed)
      folder_.emplace(request.output);
    if (request.goal != Goal::Reduce && folder_ && folder_->holdsRepro())
      throw Error("{} holds a repro, whose report would be replaced; choose another folder with -o",
                  request.output);
  }

  JobResult run(Input input) {
    input_ = std::move(input);
    try {
      return work();
    } catch (const std::exception &error) {
      // Finding a wrong launch may have taken a long run, and its workarounds need no repro.
      if (!report_.wrongLaunch || !folder_ || folder_->holdsRepro())
        throw;
      report_.finished = false;
      publish(/*saves=*/true);
      throw Error("{}. What was found is in {}", error.what(), folder_->path() / "next-steps.md");
    }
  }

private:
  const Runner &runner() const { return request_.input.task.runner; }

  JobResult work() {
    keepFailures();
    if (request_.goal == Goal::Reduce)
      folder_->requireApartFrom(input_.task.command);
    if (request_.input.anonymous) {
      secrets_ = secretsOf(input_.task);
      log::setFilter(filter_ = WordFilter(secrets_->words));
    }
    const bool found = find();
    if (found && input_.seenInBuild && input_.seenInBuild->stage == Stage::Unknown &&
        !input_.failures.empty()) {
      input_.failures.front().failure = report_.failure();
      keepFailures();
    }
    if (found && request_.goal == Goal::Sweep)
      inquiry_->sweep();
    if (!found || request_.goal != Goal::Reduce)
      return publish(/*saves=*/request_.outputIsNamed && !folder_->holdsRepro());
    reduce();
    if (report_.reduction->complete) {
      publish(/*saves=*/true);
      report_.finished = reduceNext() && explain();
    }
    return publish(/*saves=*/true);
  }

  void startBudget(double reserve) const {
    if (request_.timeBudget > 0)
      runner().stop().makeAfter(request_.timeBudget - reserve - request_.sinceStart.seconds());
  }

  /// Copies a build's failures to where `batch` can take them.
  void keepFailures() {
    if (input_.failures.empty())
      return;
    input_.foundIn->batchLine =
        "cushrink launch -o failures -- YOUR-COMMAND; cushrink batch --anonymize failures";
    if (request_.input.anonymous)
      return;
    const OwnedFolder files = filesOfReduction(request_.output);
    removeRecords(files, "failures");
    for (const Record &record : input_.failures)
      writeRecord(files, "failures", record.command, record.toolkitVersion,
                  {.failure = record.failure, .seconds = record.seconds}, filesOf(record), record.time);
    input_.foundIn->batchLine =
        joinShell({"cushrink", "batch", "-o", request_.output / "batch", request_.output / "failures"});
  }

  bool find() {
    const bool reduces = request_.goal == Goal::Reduce;
    report_ = reportOn(input_, request_.input.anonymous);
    inquiry_.emplace(Brief{input_, question_, report_, reduces, [this] { startBudget(0); }});
    const bool startsEarly = reduces && runner().jobs() > 1 && !request_.resumes;
    if (inquiry_->find(startsEarly ? std::optional(reductionOptions()) : std::nullopt))
      return true;
    if (!reduces || !input_.otherwise)
      return false;
    inquiry_.reset();
    input_ = Input(*input_.otherwise);
    log::info("{}", llvm::join(input_.findings, " "));
    const OwnedFolder hidden(scratchRoot());
    const OwnedFolder &place = request_.input.anonymous ? hidden : folder_->files();
    place.write(input_.ownTest.first, input_.ownTest.second, /*executable=*/true);
    question_.test = place.path() / input_.ownTest.first;
    return find();
  }

  ReductionOptions reductionOptions() {
    ReductionOptions options{.runner = runner(), .secrets = secrets_};
    options.resume = [this](const Source &whole) {
      resumption_.noteInput(whole);
      return request_.resumes ? resumption_.savedIn(*folder_, report_.failure()) : std::nullopt;
    };
    options.improved = [this](const Source &source, const Command &command) {
      if (!report_.failure().isEndless() && !StringRef(source.text).contains("#include"))
        reserveForCheck(
            std::min(1.0, leastShare + static_cast<double>(source.text.size()) / bytesOfALibrary));
      // What is not disguised yet must not be written.
      if (!secrets_)
        folder_->saveProgress(resumption_.progressAt(source, report_.failure()), command,
                              inquiry_->scriptFiles(command, source.text));
    };
    return options;
  }

  /// The last check must fit in the budget too. It takes this many times as long as the first compile.
  void reserveForCheck(double compiles) const {
    constexpr double secondsToWrite = 0.5;
    startBudget(std::min(compiles * report_.original.seconds + secondsToWrite, request_.timeBudget / 2));
  }

  void reduce() {
    log::info("{}", secrets_ ? report_.failure().phrase() : report_.title());
    // The check of a slow or large compile may have to raise a count in several steps.
    constexpr double checksAtALimit = 3;
    reserveForCheck(report_.failure().isEndless() ? checksAtALimit : 1);
    std::optional<Workaround> early;
    {
      // Once there is a repro, a sweep of that is the quicker way.
      const std::jthread beside([&](const std::stop_token &token) {
        if (request_.sweeps)
          early = findWorkaround(runner().cancelledBy(token));
      });
      take(inquiry_->reduce(reductionOptions()));
    }
    if (early && (inquiry_->bug().isFlaky || report_.reduction->verification.isFlaky()))
      log::info("The failure is flaky, so that workaround may have compiled by chance");
    else if (early)
      report_.explanation.workarounds.push_back(*early);
  }

  std::optional<Workaround> findWorkaround(const Runner &own) const {
    try {
      std::optional<Workaround> found = inquiry_->findWorkaround(own);
      if (found)
        log::info("A workaround, verified on your source: {}. {}", found->description, found->cost());
      return found;
    } catch (const std::exception &) {
      return std::nullopt;
    }
  }

  /// The first repro stays in the folder meanwhile, and beside the next one. False if it was cut short.
  bool reduceNext() {
    // An unfinished one is worth having only if it can be read.
    constexpr std::size_t mostTokens = 1000;
    const auto cutShort = [&, stopwatch = Stopwatch()] {
      report_.findings.push_back(formatted(
          "The last {:F0} s went on reducing the source as well, which was stopped before it gave a repro.",
          stopwatch.seconds()));
      return false;
    };
    try {
      std::optional<Reduction> next =
          inquiry_->reduceNext({.runner = runner(), .secrets = secrets_, .mostSalvagedTokens = mostTokens});
      if (!next)
        return true;
      if (!next->complete && next->tokens > mostTokens)
        return cutShort();
      const Repro &first = report_.stepReduction.emplace(*report_.reduction).repro;
      report_.attachments = inquiry_->scriptFiles(first.command, first.text);
      report_.attachments.back().first = formatted("repro_{}.sh", first.language->traits.name);
      take(std::move(*next));
      publish(/*saves=*/true);
      return report_.reduction->complete;
    } catch (const Stopped &) {
      return cutShort();
    } catch (const Error &error) {
      report_.findings.push_back(formatted("The source could not be reduced as well: {}.", error.what()));
      return true;
    }
  }

  void take(Reduction reduced) {
    const Reduction &reduction = report_.reduction.emplace(std::move(reduced));
    report_.finished = false;
    report_.explanation.lines = linesBehind(reduction.source, reduction.repro.language->traits.lexer);
    try {
      if (reduction.complete)
        report_.explanation.userLine = usersLineOf(reduction, report_.failure(), runner());
    } catch (const Stopped &) {
      log::detail("Stopped before the user's line was confirmed");
    }
    report_.reduction->isCured = nullptr;
    if (!reduction.verification.remark.empty())
      report_.findings.push_back(reduction.verification.remark);
  }

  /// False if it was cut short.
  bool explain() {
    const Repro &repro = report_.reduction->repro;
    if (request_.sweeps && !secrets_)
      log::info("The repro is verified, with {}, and is in {}. Ctrl-C skips the rest.",
                counted(report_.reduction->tokens, "token"), folder_->path());
    // The rest should take one compile that succeeds, which goes further than the failing one, and this long.
    constexpr double spareSeconds = 10, wholeToFailing = 1.5;
    try {
      startBudget(0);
      if (input_.findingsOn)
        llvm::append_range(report_.findings,
                           input_.findingsOn(input_.task, report_.failure(), repro.command, repro.text));
      inquiry_->explain({request_.sweeps, !secrets_ && input_.hasUsersFiles,
                         spareSeconds + wholeToFailing * report_.original.seconds});
    } catch (const Stopped &) {
      log::info("Stopped; the report has what was found so far");
      return false;
    } catch (const Error &error) {
      log::warn("the repro is verified, but the report is not complete: {}", error.what());
    }
    return true;
  }

  JobResult publish(bool saves) {
    JobResult result{report_, filter_};
    Report &report = result.report;
    std::optional<OutputFolder::Progress> progress;
    if (report.reduction) {
      report.scriptFiles =
          inquiry_->scriptFiles(report.reduction->repro.command, report.reduction->repro.text);
      progress = resumption_.progressAt(report.reduction->source, report.failure());
    }
    showAsUserKnows(input_, report);
    if (secrets_)
      result.filter = anonymise(report, *secrets_, filter_);
    report.seconds = request_.sinceStart.seconds();
    report.spending = runner().spending();
    if (saves)
      folder_->save(report, result.filter, progress, request_.archives && report.reduction);
    if (saves && secrets_ && report.reduction)
      clearOfSecrets();
    return result;
  }

  /// Of what an earlier run without --anonymize has left beside its repro.
  void clearOfSecrets() {
    removeRecords(folder_->files(), "failures");
    for (const std::string &name : folder_->otherEntries())
      if (isFile(folder_->path() / name))
        folder_->files().remove(name);
    if (const std::size_t others = folder_->otherEntries().size();
        others > 0 && !std::exchange(warned_, true))
      log::warn(
          "the output folder also holds {} that this run did not write and has not looked into; share only "
          "the repro and the report",
          counted(others, "item"));
  }

  const JobRequest &request_;
  Question question_;
  std::optional<OutputFolder> folder_;
  Input input_;
  Resumption resumption_{input_};
  std::optional<Secrets> secrets_;
  WordFilter filter_;
  bool warned_ = false;
  Report report_;
  std::optional<Inquiry> inquiry_;
};

} // namespace

JobResult runJob(const JobRequest &request) {
  // The folder is claimed before a build is run for it.
  Job job(request);
  return job.run(takeInput(request.input));
}

JobResult runJob(const JobRequest &request, Input input) { return Job(request).run(std::move(input)); }

} // namespace cushrink
