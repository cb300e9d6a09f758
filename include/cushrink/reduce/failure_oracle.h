#pragma once

#include "cushrink/reduce/oracle.h"
#include "cushrink/reduce/rig.h"

namespace cushrink {

/// The limits for a test of `bytes` of source: far tighter than the user's, so that a hang or a runaway is cheap
/// to recognise and an edit that causes one is cheap to reject. `patience` loosens them.
Limits testLimits(const Observation &original, const Limits &users, std::size_t bytes, double patience);

/// Accepts a text whose compile has the original's signature.
class FailureOracle : public Oracle {
public:
  /// Makes the rig of a control, or none if its flags do not apply.
  using ControlMaker = std::function<std::optional<Rig>()>;

  /// Once the text is small, the first of `controls` that compiles it must compile each later one too.
  FailureOracle(Rig rig, Observation original, Conditions conditions, double patience, std::vector<ControlMaker> controls = {});

  Answer test(const std::string &text, const std::stop_token &cancel) override;
  void adopt(const std::string &text, const Answer &answer) override;

private:
  Conditions conditionsFor(const std::string &text, bool steady) const;
  bool isSame(const Observation &observation) const;
  bool failsWithin(int runs, const std::string &text, const std::stop_token &cancel) const;
  void measureFlakiness(const std::string &text);

  Rig rig_;
  Observation original_;
  Conditions conditions_;
  double patience_;
  std::vector<ControlMaker> controlMakers_;
  std::optional<Rig> control_;
  /// The size at which a control was last looked for.
  std::size_t searchedAt_ = SIZE_MAX;
  /// For a flaky failure, the runs within which a text must fail with addresses randomised; else 0.
  int chances_ = 0;
  /// Whether it always fails with randomisation off, so that one run can reject a text.
  bool steadied_ = true;
  bool measured_ = false;
};

} // namespace cushrink
