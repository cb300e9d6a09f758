#pragma once

#include "cushrink/compiler/tactics.h"
#include "cushrink/investigation/failure/oracle.h"
#include "cushrink/reduction/target.h"

namespace cushrink {

/// Keeps the failure of `original`, a compile of the task's command. Both must outlive it.
class FailureTarget : public Target {
public:
  FailureTarget(const Task &task, const Compile &original)
      : Target(*original.observation.failure), task(task), original(original),
        tactics_(task.command.compiler->tactics) {
    bug->isFlaky = original.missedRuns > 0;
  }

  const Task &task;
  const Compile &original;

  std::size_t forms() const override { return tactics_.forms(); }
  std::optional<Setup> setup(const Approach &approach) const override;
  std::optional<Setup> plainerSetup(const Source &source, const Setup &reduced,
                                    const Approach &approach) const override;
  std::string findSuspect() const override;
  double compileSeconds() const override { return original.observation.seconds; }
  bool survives(const Repro &repro, bool quickly, const Runner &runner) const override;
  Verification verify(const Repro &repro, const Approach &approach) const override;

  /// For a test of `bytes` of source: far tighter than the user's, so that an edit which causes a hang or a
  /// runaway is cheap to reject. `patience` loosens them.
  virtual Limits testLimits(std::size_t bytes, double patience) const;
  /// The target of the same kind for another compile.
  virtual std::unique_ptr<FailureTarget> forCompile(const Task &other, const Compile &compiled) const {
    return std::make_unique<FailureTarget>(other, compiled);
  }

protected:
  virtual std::unique_ptr<Oracle> oracleFor(FailureOracle::Means means, const Language &language) const;
  /// After how many results that did not hold the form's shortcut is given up.
  virtual int setbacksAllowed() const { return 0; }

  /// What a test may need, where the original needed this much.
  static std::uint64_t roomFor(std::uint64_t peakBytes);
  /// With nothing but the replay.
  FailureOracle::Means meansOf(Replay replay, double patience) const;
  Conditions plainConditions() const {
    return {task.conditions.limits, task.conditions.match, /*steady=*/false};
  }
  std::optional<Replay> shortcutFor(const Repro &repro, const Runner &runner) const;
  /// In other memory the bug may crash elsewhere, but of `several` runs one must show it where it is known.
  Verification tally(const std::vector<Observation> &runs, bool several) const;

private:
  std::optional<Setup> setupOf(std::optional<Form> form, const Approach &approach) const;
  std::vector<Control::Maker> controlMakers(const Form &form, bool preprocessed) const;
  bool isAcceptedElsewhere(const Form &form) const;
  bool originalIsSteady() const;
  /// Two plain runs can both crash by luck; a shortcut is cheap enough to look harder.
  bool isFlaky(const Repro &repro) const;

  const Tactics &tactics_;
};

} // namespace cushrink
