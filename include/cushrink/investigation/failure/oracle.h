#pragma once

#include "cushrink/investigation/failure/control.h"
#include "cushrink/investigation/failure/crashes.h"

namespace cushrink {

/// Accepts a text whose compile has one of the bug's signatures, and that its control accepts.
class FailureOracle : public Oracle {
public:
  /// What it has to test with.
  struct Means {
    Tester tester;
    /// A faster replay that cannot be trusted to accept a text, but can reject most.
    std::optional<Replay> filter;
    std::vector<Control::Maker> controls;
    /// As for `CrashJudge`.
    bool steady = false;
    std::string originalDigest;
  };

  /// It adds to `bug`, which must outlive it.
  FailureOracle(Bug &bug, Means means);

  Answer test(const std::string &text, const Runner &runner) override;

  std::vector<Check> furtherChecks() override;
  std::vector<Check> promptChecks() override;
  void adopt(const std::string &text, const Answer &answer, const Runner &runner) override;

protected:
  virtual Observation observe(const std::string &text, const Runner &runner) {
    return means_.tester.run(text, runner);
  }

  /// The largest text for which a control is worth looking for.
  virtual std::size_t mostControlledBytes() const;

  Bug &bug_;

  const Means means_;

private:
  Control control_;
  /// Only for a crash.
  std::optional<CrashJudge> crashes_;
  /// Whether the filter shows the failure on the adopted text, so that a text without it can be rejected too.
  /// Empty until one has been adopted.
  std::optional<bool> filterSeesFailure_;
  /// The number of the first note on the original; `UINT_MAX` until that has been seen.
  std::atomic<unsigned> obstacle_ = UINT_MAX;
};

} // namespace cushrink
