#include "cushrink/reduce/reduction.h"

#include "cushrink/clang/format.h"
#include "cushrink/process/stop.h"
#include "cushrink/ptx/statements.h"
#include "cushrink/reduce/flags.h"
#include "cushrink/reduce/link_units.h"
#include "cushrink/system/error.h"
#include "cushrink/system/log.h"
#include "cushrink/system/stopwatch.h"

#include <future>

namespace cushrink {
namespace {

/// Formatting more than this takes longer than anyone would read it.
constexpr std::size_t mostFormattedBytes = 200'000;

class Reducer {
public:
  Reducer(Target &target, const ReductionOptions &options) : target_(target), options_(options) {
    if (options.resumeFrom)
      history_.push_back(*options.resumeFrom);
  }

  Reduction run() {
    // Finding the suspect takes a compile, and so does the first test; they run side by side.
    suspect_ = std::async(options_.jobs > 1 ? std::launch::async : std::launch::deferred,
                          [&] { return target_.findSuspect(); });
    int setbacks = 0;
    std::optional<Reduction> flaky;
    for (std::size_t index = 0; index < target_.setups(); ++index) {
      std::optional<Setup> setup = target_.setup(index, setbacks);
      if (!setup || !shrink(*setup))
        continue;
      const bool holds = finish(*setup);
      if (holds && !(result_.verification.couldBeSteadier && result_.complete))
        return std::move(result_);
      if (holds)
        flaky = result_;
      log::info("The result {} under the plain command; going back, with slower tests",
                holds ? "is flaky" : "does not hold");
      ++setbacks;
    }
    if (flaky)
      return *flaky;
    throw Error("the failure does not happen again once the input is made self-contained. It may depend on "
                "the file's "
                "name or folder, or be too rare; --test takes a script of your own");
  }

private:
  /// Goes back to the last text in the history that `holds`, assuming that those before it do.
  bool goBack(llvm::function_ref<bool(const Source &)> holds) {
    if (history_.empty() || holds(history_.back()))
      return !history_.empty();
    history_.pop_back();
    history_.erase(llvm::partition_point(history_, holds), history_.end());
    return !history_.empty() && holds(history_.back());
  }

  /// Starts the schedule on the smallest known text that the setup accepts, if there is one.
  bool start(Schedule &schedule, const Setup &setup) {
    const std::vector<Source> before = history_;
    const bool resumes = goBack(
        [&](const Source &source) { return judge(*setup.oracle, source.text).verdict == Verdict::Same; });
    const Source source = resumes ? history_.back() : setup.source;
    const Answer answer = schedule.start(source);
    if (answer.verdict == Verdict::Same)
      return true;
    history_ = before;
    log::detail("It does not reproduce the failure. {}", lacksOf(source.text, answer.output).complaint);
    return false;
  }

  /// False if the setup does not reproduce the failure.
  bool shrink(const Setup &setup) {
    if (const auto depth = Tokens(setup.source.text).bracketDepth(); depth > maximumBracketDepth)
      throw Error("brackets are nested {} deep, beyond the limit of {}", depth, maximumBracketDepth);
    if (result_.tests == 0)
      result_.tokensBefore = countTokens(setup.source.text, setup.command);
    log::detail("Setup: {}", llvm::join(setup.command.words(), " "));
    Schedule::Settings settings{setup.dialect, target_.failure(), [this] { return suspect_.get(); },
                                options_.avoidedNames, options_.jobs};
    settings.observer.tested = [&](std::size_t tokens, std::size_t tests) {
      log::progress(formatted("  {}, {}, {:F0} s", counted(tokens, "token"),
                              counted(result_.tests + tests, "test"), stopwatch_.seconds()));
    };
    settings.observer.improved = [&](const Source &source) {
      history_.push_back(source);
      options_.improved(source, setup.command);
    };

    Schedule schedule(*setup.oracle, std::move(settings));
    if (!start(schedule, setup))
      return false;
    result_.suspect = suspect_.get();
    log::info("Reducing {}", counted(schedule.bestTokens(), "token"));
    result_.complete = false;
    try {
      options_.started();
      schedule.shrink();
      schedule.polish();
      result_.complete = true;
    } catch (const Stopped &) {
      acknowledgeStop();
      log::info("Stopping; verifying the best repro so far");
      if (options_.mustRename)
        schedule.polish();
    }
    result_.tests += schedule.tests();
    for (const auto &[name, tally] : schedule.tallies()) {
      PassTally &total = result_.tallies[name];
      total = {total.tests + tally.tests, total.tokensRemoved + tally.tokensRemoved,
               total.seconds + tally.seconds};
    }
    return true;
  }

  bool verify(const Source &source, Setup &setup) {
    result_.source = source;
    result_.repro = {source.text, setup.command, setup.dialect};
    if (source.text.size() <= mostFormattedBytes) {
      const std::string tidy =
          setup.dialect.language == Language::Ptx ? ptx::layOut(source.text) : formatSource(source.text);
      if (judge(*setup.oracle, tidy).verdict == Verdict::Same)
        result_.repro.text = tidy;
    }
    if (result_.complete)
      result_.repro.command = dropNeedlessFlags(target_, result_.repro.text, setup.command, options_.jobs);
    result_.verification = target_.verify(result_.repro.text, result_.repro.command);
    return result_.verification.reproduces;
  }

  bool finish(Setup &setup) {
    try {
      if (result_.complete)
        return verify(history_.back(), setup);
    } catch (const Stopped &) {
      acknowledgeStop();
      result_.complete = false;
    }
    if (!goBack([&](const Source &source) { return verify(source, setup); }))
      throw Error("stopped before any repro was verified");
    return true;
  }

  Target &target_;
  const ReductionOptions &options_;
  Stopwatch stopwatch_;
  /// Each text that was the best so far.
  std::vector<Source> history_;
  Reduction result_;
  std::shared_future<std::string> suspect_;
};

} // namespace

Reduction reduce(Target &target, const ReductionOptions &options) { return Reducer(target, options).run(); }

} // namespace cushrink
