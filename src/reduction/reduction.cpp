#include "cushrink/reduction/reduction.h"

#include "cushrink/reduction/flags.h"
#include "cushrink/system/error.h"
#include "cushrink/system/log.h"

#include <llvm/ADT/ScopeExit.h>

#include <future>

namespace cushrink {
namespace {

/// Formatting more than this takes longer than anyone would read it; after a stop, than anyone would wait.
constexpr std::size_t mostFormattedBytes = 200'000, mostFormattedAfterStop = 20'000;

/// Each text that was the best so far.
using History = std::vector<Source>;

/// Goes back to the last text that `holds`, assuming that those before it do.
bool goBack(History &history, llvm::function_ref<bool(const Source &)> holds) {
  if (history.empty() || holds(history.back()))
    return !history.empty();
  history.pop_back();
  history.erase(llvm::partition_point(history, holds), history.end());
  return !history.empty() && holds(history.back());
}

void addEffortOf(const Schedule &schedule, Effort &effort) {
  effort.tests += schedule.tests();
  for (const auto &[name, tally] : schedule.tallies()) {
    PassTally &total = effort.tallies[name];
    total = {total.tests + tally.tests, total.tokensRemoved + tally.tokensRemoved,
             total.seconds + tally.seconds};
  }
}

Reduction withWay(Reduction result, History &history, Setup &setup) {
  result.history = std::move(history);
  result.isCured = [oracle = std::shared_ptr(std::move(setup.oracle))](const std::string &text,
                                                                       const Runner &runner) {
    return oracle->test(text, runner).isSound;
  };
  return result;
}

/// What stays the same throughout one reduction.
struct Reducer {
  const Target &target;
  const ReductionOptions &options;
  std::shared_future<std::string> suspect;
  Stopwatch stopwatch;

  Schedule::Settings settingsFor(const Setup &setup, History &history, const Effort &effort) const {
    const Failure &failure = target.bug->failure();
    const auto improved = [&](const Source &source) {
      history.push_back(source);
      options.improved(source, setup.command);
    };
    const auto tested = [&](std::size_t tokens, std::size_t tests) {
      log::progress(formatted("  {}, {}, {:F0} s", counted(tokens, "token"),
                              counted(effort.tests + tests, "test"), stopwatch.seconds()));
    };
    return {{setup.language, options.runner, [this] { return suspect.get(); },
             options.secrets ? options.secrets->words : Words(), improved,
             failure.stage == Stage::Cudafe || failure.stage == Stage::Host,
             target.isJudgedByLimit() ? 0 : target.compileSeconds()},
            failure.file,
            failure.line,
            failure.line != 0 ? failure.message : "",
            target.needsWholeProgram(),
            tested};
  }

  /// Starts the schedule on the smallest known text that the setup accepts, if there is one.
  bool start(Schedule &schedule, const Setup &setup, History &history) const {
    if (const auto depth = Tokens(setup.source.text, setup.language->traits.lexer).bracketDepth();
        depth > maximumBracketDepth)
      throw Error("brackets are nested {} deep, beyond the limit of {}", depth, maximumBracketDepth);
    log::detail("Setup: {}", llvm::join(setup.command.words(), " "));
    History accepted = history;
    const bool resumes = goBack(accepted, [&](const Source &source) {
      return judge(*setup.oracle, source.text, options.runner).verdict == Verdict::Same;
    });

    const Answer answer = schedule.start(resumes ? accepted.back() : setup.source, setup.presumed);
    if (answer.verdict != Verdict::Same) {
      log::detail("It does not reproduce the failure. {}", answer.missing.complaint);
      return false;
    }
    accepted.resize(resumes ? accepted.size() - 1 : 0);
    accepted.push_back(history.back());
    history = std::move(accepted);
    return true;
  }

  Reduction verified(const Source &source, const Setup &setup, const Approach &approach, bool complete,
                     bool isReduced = true) const {
    Reduction result{.source = options.secrets ? disguise(source, setup, *options.secrets,
                                                          /*hurries=*/!complete, options.runner)
                                               : source,
                     .complete = complete};
    Repro &repro = result.repro = setup.reproOf(result.source.text);
    // Blanks do not make a compile slow, and a test that is judged by time could refuse them by chance.
    if (isReduced && repro.text.size() <= (complete ? mostFormattedBytes : mostFormattedAfterStop))
      if (const std::string tidy = setup.language->format(repro.text);
          target.isJudgedByLimit() || judge(*setup.oracle, tidy, options.runner).verdict == Verdict::Same)
        repro.text = tidy;
    if (complete || options.secrets)
      repro.command = dropNeedlessFlags(target, repro,
                                        /*quickly=*/complete && approach.form == 0 && approach.setbacks == 0,
                                        options.runner);
    repro.text = target.completed(repro);
    result.verification = target.verify(repro, approach);
    if (!result.verification.changedText.empty())
      repro.text = result.verification.changedText;
    result.tokens = repro.tokens();
    return result;
  }

  /// After a stop: the best text that holds, or else the input as it is.
  Reduction salvaged(History &history, const std::optional<Setup> &setup, Effort &effort) const {
    log::info("Stopping; verifying the best repro so far");
    // Each check takes the whole limit, so there is no time to look for the last text that holds.
    if (target.isJudgedByLimit() && history.size() > 2)
      history.erase(history.begin() + 1, history.end() - 1);
    Reduction result;
    const auto holds = [&](const Source &source, const Setup &by, bool isReduced) {
      return (result = verified(source, by, {.stopped = true}, /*complete=*/false, isReduced))
          .verification.reproduces;
    };
    if (setup && goBack(history, [&](const Source &source) { return holds(source, *setup, true); }))
      return result;
    // The last form is the most faithful, but only a preprocessed one can be disguised well.
    for (std::size_t turn = 0; turn < target.forms(); ++turn) {
      const std::optional<Setup> whole =
          target.setup({.form = options.secrets ? turn : target.forms() - 1 - turn, .stopped = true});
      if (whole && holds(whole->source, *whole, false)) {
        effort.tokensBefore = result.tokens;
        return result;
      }
    }
    throw Error("stopped before any repro was verified");
  }

  Reduction run(Effort &effort) const {
    History history;
    // The last setup that showed the failure, and the best result that is right but flaky.
    std::optional<Setup> working;
    std::optional<Reduction> flaky;
    Approach approach;
    try {
      while (approach.form < target.forms()) {
        std::optional<Setup> setup = target.setup(approach);
        if (setup && effort.tokensBefore == 0)
          if (std::optional<Source> saved = options.resume(setup->source))
            history.push_back(std::move(*saved));
        options.runner.stop().throwIfMade();
        if (setup && !working)
          effort.tokensBefore = setup->reproOf(setup->source.text).tokens();
        if (!setup || !shrink(std::move(*setup), working, history, effort)) {
          ++approach.form;
          continue;
        }
        if (std::optional<Setup> plainer = target.plainerSetup(history.back(), *working, approach))
          if (std::optional<Reduction> plain =
                  reducedFurther(std::move(*plainer), *working, history, approach, effort))
            return withWay(std::move(*plain), history, *working);
        Reduction result = verified(history.back(), *working, approach, /*complete=*/true);
        const Verification &verification = result.verification;
        if (verification.reproduces && !verification.couldBeSteadier)
          return withWay(std::move(result), history, *working);
        log::info("The result {} under the plain command; going back, with slower tests",
                  verification.reproduces ? "is flaky" : "does not hold");
        approach = {approach.form + (working->worthRepeating ? 0 : 1), approach.setbacks + 1,
                    approach.steadier || verification.couldBeSteadier};
        if (verification.reproduces)
          flaky = std::move(result);
      }
    } catch (const Stopped &) {
      options.stopping();
      if (options.mostSalvagedTokens != SIZE_MAX &&
          (!working || working->reproOf(history.back().text).tokens() > options.mostSalvagedTokens))
        throw;
      options.runner.stop().acknowledge();
      return flaky ? *flaky : salvaged(history, working, effort);
    }
    if (flaky)
      return *flaky;
    // The last text that holds need not be the last one asked about.
    std::map<std::string, Reduction> checked;
    if (working && !target.isJudgedByLimit() && goBack(history, [&](const Source &source) {
          if (!checked.contains(source.text))
            checked[source.text] = verified(source, *working, approach, /*complete=*/true);
          return checked[source.text].verification.reproduces;
        }))
      return withWay(checked[history.back().text], history, *working);
    throw Error(
        "the failure does not happen again once the input is made self-contained. It may depend on the "
        "file's name or folder, or be too rare; --test takes a script of your own");
  }

  /// Empty unless the plainer setup leads to a verified repro with a shorter command or text.
  std::optional<Reduction> reducedFurther(Setup plainer, const Setup &working, const History &history,
                                          const Approach &approach, Effort &effort) const {
    History own;
    std::optional<Setup> taken;
    if (!shrink(std::move(plainer), taken, own, effort) ||
        (taken->command.options.size() == working.command.options.size() &&
         taken->reproOf(own.back().text).tokens() >= working.reproOf(history.back().text).tokens()))
      return std::nullopt;
    Reduction result = verified(own.back(), *taken, approach, /*complete=*/true);

    return result.verification.reproduces ? std::optional(std::move(result)) : std::nullopt;
  }

  /// False if the setup does not show the failure; otherwise it becomes the `working` one.
  bool shrink(Setup setup, std::optional<Setup> &working, History &history, Effort &effort) const {

    Schedule schedule(*setup.oracle, settingsFor(setup, history, effort));
    if (!history.empty())
      setup.presumed.reset();
    if (!start(schedule, setup, history))
      return false;
    llvm::scope_exit keep([&] {
      addEffortOf(schedule, effort);
      working = std::move(setup);
    });
    log::info("Reducing {}", counted(schedule.trail().current().size(), "token"));
    if (setup.presumed && !schedule.confirm()) {
      log::detail("It does not reproduce the failure.");
      keep.release();
      history.clear();
      return false;
    }
    schedule.shrink();
    schedule.polish();
    return true;
  }
};

} // namespace

Reduction reduce(const Target &target, const ReductionOptions &options) {
  // Finding the suspect takes a compile, and so does the first test; they run side by side.
  const Reducer reducer{target, options,
                        std::async(options.runner.jobs() > 1 ? std::launch::async : std::launch::deferred,
                                   [&] { return target.findSuspect(); })};
  Effort effort;
  Reduction result = reducer.run(effort);
  if (result.complete)
    result.suspect = reducer.suspect.get();
  effort.tokensBefore = std::max(effort.tokensBefore, target.tokensBefore());
  result.effort = std::move(effort);
  return result;
}

} // namespace cushrink
