#include "cushrink/investigation/costly/costly.h"

#include "cushrink/investigation/costly/oracle.h"
#include "cushrink/investigation/costly/scaling.h"
#include "cushrink/investigation/failure/failure.h"
#include "cushrink/language/cuda/knobs.h"

#include <llvm/ADT/ScopeExit.h>

namespace cushrink {
namespace {

class CostlyTarget : public FailureTarget {
public:
  using FailureTarget::FailureTarget;

  bool isJudgedByLimit() const override { return true; }

  /// The tightest bind only the program that hung or ran away, since the steps before it may be slow or large
  /// too.
  Limits testLimits(std::size_t bytes, double patience) const override {
    // The front end reads about 2 MB a second and needs about 100 bytes for each; these allow four times
    // that.
    const double leastSeconds = task.command.compiler->tactics.ordinarySeconds();
    constexpr double readPerSecond = 500'000, leastBytes = 250e6, bytesPerByte = 400;
    // An assembler reads no headers, and takes a hundredth of a second and 30 MB on a small kernel.
    constexpr double assemblersSeconds = 0.25, assemblersBytes = 100e6;
    const bool assembles = bug->failure().stage == Stage::Ptxas;
    const auto size = static_cast<double>(bytes);
    const Limits &users = task.conditions.limits;
    const Blame &blame = original.observation.blame;
    Limits limits = FailureTarget::testLimits(bytes, patience);
    if (hangs()) {
      limits.culprit = {blame.program,
                        patience * ((assembles ? assemblersSeconds : leastSeconds) + size / readPerSecond),
                        users.bytes};
      limits.seconds = std::min(std::max(limits.seconds, limits.culprit->seconds), users.seconds);
    } else {
      limits.culprit = {blame.program, users.seconds,
                        static_cast<std::uint64_t>(
                            patience * ((assembles ? assemblersBytes : leastBytes) + bytesPerByte * size))};
      limits.bytes = std::min(std::max(roomFor(blame.peakBytesOfOthers), limits.culprit->bytes), users.bytes);
    }
    return limits;
  }

  std::unique_ptr<FailureTarget> forCompile(const Task &other, const Compile &compiled) const override {
    return std::make_unique<CostlyTarget>(other, compiled);
  }

  Verification verify(const Repro &repro, const Approach &approach) const override {
    constexpr std::size_t mostScaledBytes = 100'000;
    const bool scales =
        llvm::any_of(repro.language->traits.passes, [](const Pass &pass) { return pass.is(Pass::Reframes); });
    if (scales && !markedKnobs(Tokens(repro.text, repro.language->traits.lexer)).empty())
      return verifyScaled(repro, approach);
    const Verification verification = FailureTarget::verify(repro, approach);
    // After a stop there is no time to go back and reduce with a knob.
    return !verification.reproduces && hangs() && approach.stopped && scales &&
                   repro.text.size() < mostScaledBytes
               ? verifyScaled(repro, approach)
               : verification;
  }

protected:
  std::unique_ptr<Oracle> oracleFor(FailureOracle::Means means, const Language &language) const override {
    return std::make_unique<CostlyOracle>(*bug, std::move(means), language.traits.lexer,
                                          task.conditions.limits);
  }

  /// A hang needs more time rather than the whole command.
  int setbacksAllowed() const override { return hangs() ? 3 : 0; }

private:
  bool hangs() const { return bug->failure().kind == Kind::Hang; }

  /// Tests have a low limit, so the knob must be raised for the user's.
  Verification verifyScaled(const Repro &repro, const Approach &approach) const {
    const Tester tester = meansOf(shortcutFor(repro, task.runner).value_or(Replay(repro.command)), 1).tester;
    const unsigned costlyAt = Disproportion(tester.replay, repro.language->traits.lexer,
                                            Resource(bug->failure().kind), task.conditions.limits)
                                  .run(repro.text, tester.conditionsFor(repro.text), task.runner)
                                  .scale;
    // The budget has kept time for this. Giving up leaves the unreduced text, whose check takes as long as
    // the first compile.
    StopRequest &stop = task.runner.stop();
    const double mostSeconds = 2 * original.observation.seconds + (approach.stopped ? 0 : stop.secondsLeft());
    stop.spareFromDeadline(true);
    const llvm::scope_exit restore([&] { stop.spareFromDeadline(false); });
    const auto scaled = scaleUp(repro, costlyAt, *bug, plainConditions(), mostSeconds, task.runner);
    if (!scaled)
      return {};
    Verification verification = tally({scaled->seen}, false);
    verification.changedText = scaled->text;
    verification.remark = scaled->growth;
    return verification;
  }
};

class CostlyInvestigation : public FailureInvestigation {
public:
  using FailureInvestigation::FailureInvestigation;

  std::string scriptLines(const Command &command, const ScriptCall &call) const override {
    const Report &report = brief_.report;
    return linesBeforeCall(command, call) +
           (report.failure().kind == Kind::Hang
                ? formatted("# Exits with 124 when the time is up.\ntimeout {:F0} {}\n",
                            std::ceil(report.limits.seconds), call.line)
                : formatted("# Without a limit the compiler may take all of the machine's memory.\nulimit -v "
                            "{}\n{}\n",
                            report.limits.bytes >> 10, call.line));
  }
};

} // namespace

std::unique_ptr<Investigation> claimCostlyCompile(const Brief &brief, const Task &task,
                                                  const Compile &original) {
  return original.observation.failure->isEndless()
             ? std::make_unique<CostlyInvestigation>(brief, std::make_unique<CostlyTarget>(task, original))
             : nullptr;
}

} // namespace cushrink
