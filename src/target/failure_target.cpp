#include "cushrink/target/failure_target.h"

#include "cushrink/compiler/compiler.h"
#include "cushrink/syntax/knobs.h"
#include "cushrink/system/error.h"
#include "cushrink/target/failure_oracle.h"
#include "cushrink/target/scaling.h"
#include "cushrink/target/validity.h"

#include <llvm/ADT/ScopeExit.h>

#include <cmath>

namespace cushrink {
namespace {

/// Each setback gives a hang or a runaway this many times the room to show itself.
constexpr double patiencePerSetback = 4;
/// Up to here a repro is cheap enough to compile many times over.
constexpr std::size_t mostRepeatedBytes = 100'000;

class FailureTarget : public Target {
public:
  FailureTarget(const Task &task, const Compile &original)
      : Target(*original.observation.failure), task_(task), original_(original),
        compiler_(*task.command.compiler) {
    if (task.command.sources().empty())
      throw Error(
          "the command links objects, and a repro needs their sources. Put cushrink before the build that "
          "makes them, as in `cushrink reduce -- make`, or name the sources: `nvcc -rdc=true -dlink a.cu "
          "b.cu`");
  }

  std::size_t forms() const override { return compiler_.forms(); }

  std::optional<Setup> setup(const Approach &approach) const override {
    return setupOf(compiler_.form(approach.form, task_, original_), approach);
  }

  std::optional<Setup> plainerSetup(const Source &source, const Setup &reduced,
                                    const Approach &approach) const override {
    Form before{source, reduced.command, reduced.language};
    std::optional<Form> form = compiler_.plainerForm(before, task_, bug->failure());
    if (reduced.preprocessed)
      before.test = Replay(before.command);
    // With nothing left that accepts it, valid code would slide to code that every compiler rejects.
    if (form && !isAcceptedElsewhere(*form) && isAcceptedElsewhere(before))
      return std::nullopt;
    return setupOf(std::move(form), approach);
  }

  std::optional<Setup> setupOf(std::optional<Form> form, const Approach &approach) const {
    if (!form)
      return std::nullopt;
    const Failure &failure = bug->failure();
    const bool preprocessed = form->test || form->filter;
    // Once a fast result has not held, only the whole command is trusted. A hang needs more time instead.
    const bool wasFast = form->test.has_value();
    if (approach.setbacks > 0 && failure.kind != Kind::Hang) {
      form->filter = form->filter ? form->filter : form->test;
      form->test.reset();
    }
    const Replay replay = form->test.value_or(Replay(form->command));
    const bool slow = form->filter || !form->test || failure.isEndless();
    FailureOracle::Aids aids{form->filter, controlMakers(*form, preprocessed), approach.steadier,
                             digestOf(form->source.text), approach.form == 0 && form->test};
    auto oracle = std::make_unique<FailureOracle>(replay, original_.observation, *bug, task_.conditions,
                                                  std::pow(patiencePerSetback, approach.setbacks),
                                                  form->language->traits.lexer, std::move(aids));
    constexpr int mostSetbacksOfAHang = 3;
    return Setup{
        std::move(form->source),
        form->command,
        form->language,
        preprocessed,
        std::make_unique<ValidityOracle>(std::move(oracle), form->language, slow, original_.observation),
        failure.kind == Kind::Hang ? approach.setbacks < mostSetbacksOfAHang
                                   : wasFast && approach.setbacks == 0};
  }

  std::string findSuspect() const override {
    const Failure &failure = bug->failure();
    if (!failure.function.empty() || failure.line != 0)
      return failure.function;
    return compiler_.suspectOf(
        task_, original_,
        testLimits(original_.observation, task_.conditions.limits, original_.inputBytes(), 1));
  }

  bool survives(const Repro &repro, bool quickly, const Runner &runner) const override {
    constexpr double patience = 2;
    // The shortcut's prelude was made under other flags, so its errors say nothing.
    const auto shortcut = quickly ? shortcutFor(repro, runner) : std::nullopt;
    Answer answer = shortcut ? testOnce(repro, *shortcut, patience, runner) : Answer();
    if (!shortcut || !answer.missing.complaint.empty() || answer.missing.failsOtherwise)
      answer = testOnce(repro, Replay(repro.command), patience, runner);
    return answer.verdict == Verdict::Same &&
           std::cmp_less_equal(
               countOf(answer.flaws, Flaw::Error),
               llvm::count_if(original_.observation.messages, std::mem_fn(&Message::rejectsSource)));
  }

  Verification verify(const Repro &repro, const Approach &approach) const override {
    if (bug->failure().isEndless() && !markedKnobs(Tokens(repro.text, repro.language->traits.lexer)).empty())
      return verifyScaled(repro, approach);
    constexpr int runsForRate = 16;
    // Only crashes are known to be flaky.
    const bool repeats = bug->failure().kind == Kind::Crash && repro.text.size() < mostRepeatedBytes;
    std::vector<Observation> runs;
    Verification verification;
    const auto runTimes = [&](int count) {
      runs.resize(runs.size() + count);
      task_.runner.forEach(count, [&](std::size_t at) {
        runs.rbegin()[at] = Replay(repro.command).run(repro.text, plainConditions(), task_.runner);
      });
      verification = tally(runs, repeats);
    };
    runTimes(repeats ? 2 : 1);
    if (verification.runs == 0)
      runTimes(1);
    // There is no time to go back and reduce with a knob.
    if (bug->failure().kind == Kind::Hang && approach.stopped && runs.back().result == Result::Compiles &&
        repro.text.size() < mostRepeatedBytes &&
        llvm::any_of(repro.language->traits.passes,
                     [](const Pass &pass) { return pass.is(Pass::MarksKnob); }))
      return verifyScaled(repro, approach);
    if (repeats &&
        (!verification.reproduces || verification.failedRuns < verification.runs || isFlaky(repro)))
      runTimes(runsForRate - verification.runs);
    for (const Observation &seen : runs)
      if (verification.reproduces && bug->isResembledBy(seen))
        bug->learn(*seen.failure);
    // A repro that fails now and then does not do for an original that always fails; one more try is worth
    // making.
    verification.couldBeSteadier = verification.reproduces && verification.failedRuns < verification.runs &&
                                   !approach.steadier && !approach.stopped && originalIsSteady();
    return verification;
  }

private:
  Conditions plainConditions() const {
    return {task_.conditions.limits, task_.conditions.match, /*steady=*/false};
  }

  std::optional<Replay> shortcutFor(const Repro &repro, const Runner &runner) const {
    return repro.preprocessed ? compiler_.shortcut(repro.command, bug->failure(), repro.language, runner)
                              : std::nullopt;
  }

  Answer testOnce(const Repro &repro, const Replay &replay, double patience, const Runner &runner) const {
    return FailureOracle(replay, original_.observation, *bug, task_.conditions, patience,
                         repro.language->traits.lexer, {})
        .test(repro.text, runner);
  }

  bool isAcceptedElsewhere(const Form &form) const {
    return bug->failure().kind == Kind::Diagnostic &&
           llvm::any_of(controlMakers(form, /*preprocessed=*/true),
                        [&](const FailureOracle::ControlMaker &make) {
                          return make(task_.runner)
                                     ->run(form.source.text, {task_.conditions.limits}, task_.runner)
                                     .result == Result::Compiles;
                        });
  }

  /// Tests have a low limit, so the knob must be raised for the user's.
  Verification verifyScaled(const Repro &repro, const Approach &approach) const {
    const Replay replay = shortcutFor(repro, task_.runner).value_or(Replay(repro.command));
    const Answer answer = testOnce(repro, replay, /*patience=*/1, task_.runner);
    // The budget has kept time for this. Giving up leaves the unreduced text, whose check takes as long as
    // the first compile.
    StopRequest &stop = task_.runner.stop();
    const double mostSeconds =
        2 * original_.observation.seconds + (approach.stopped ? 0 : stop.secondsLeft());
    stop.spareFromDeadline(true);
    const llvm::scope_exit restore([&] { stop.spareFromDeadline(false); });
    const auto scaled = scaleUp(repro, answer.scale, *bug, plainConditions(), mostSeconds, task_.runner);
    if (!scaled)
      return {};
    Verification verification = tally({scaled->seen}, false);
    verification.changedText = scaled->text;
    verification.remark = scaled->growth;
    return verification;
  }

  /// In other memory the bug may crash elsewhere, but of several runs one must show it where it is known.
  Verification tally(const std::vector<Observation> &runs, bool several) const {
    Verification verification;
    for (const Observation &seen : runs) {
      verification.runs += seen.result != Result::NoAnswer ? 1 : 0;
      verification.failedRuns += bug->isResembledBy(seen) ? 1 : 0;
      if (!bug->isShownBy(seen, several ? Build::Same : Build::Other))
        continue;
      verification.reproduces = true;
      verification.output = seen.output;
      verification.failure = seen.failure;
    }
    return verification;
  }

  bool originalIsSteady() const {
    constexpr double quickSeconds = 10;
    constexpr std::size_t quickRuns = 6, slowRuns = 2;
    return original_.missedRuns == 0 &&
           !task_.runner.first(
               original_.observation.seconds < quickSeconds ? quickRuns : slowRuns,
               [&](std::size_t, const Runner &runner) {
                 return !compile(task_.command, plainConditions(), runner).observation.failure;
               });
  }

  /// Two plain runs can both crash by luck; a shortcut is cheap enough to look harder.
  bool isFlaky(const Repro &repro) const {
    constexpr std::size_t runs = 12;
    const auto shortcut = shortcutFor(repro, task_.runner);
    return shortcut && task_.runner.first(runs, [&](std::size_t, const Runner &runner) {
      return shortcut->run(repro.text, plainConditions(), runner).result == Result::Compiles;
    });
  }

  std::vector<FailureOracle::ControlMaker> controlMakers(const Form &form, bool preprocessed) const {
    std::vector<FailureOracle::ControlMaker> makers;
    if (bug->failure().kind == Kind::Diagnostic) {
      if (StringRef(bug->failure().message).contains("error"))
        for (const Replay &reader : compiler_.otherReaders(task_, form))
          makers.emplace_back([reader](const Runner & /*runner*/) { return reader; });
      return makers;
    }
    for (const auto &[control, reach] : compiler_.controls(form.command, bug->failure()))
      makers.emplace_back([control, reach, preprocessed, language = form.language](const Runner &runner) {
        return preprocessed ? control.compiler->shortcut(control, reach, language, runner) : Replay(control);
      });
    return makers;
  }

  const Task &task_;
  const Compile &original_;
  const Compiler &compiler_;
};

} // namespace

std::unique_ptr<Target> failureTarget(const Task &task, const Compile &original) {
  return std::make_unique<FailureTarget>(task, original);
}

} // namespace cushrink
