#pragma once

#include "cushrink/investigation/wrong_code/ptx_repro/narrowing.h"
#include "cushrink/reduction/target.h"
#include "cushrink/syntax/units.h"

#include <map>

namespace cushrink {

/// Reduces the PTX of an accused launch to a valid kernel that its ptxas still gets wrong.
class PtxTarget : public Target {
public:
  /// The accusation must have a culprit, and outlive this.
  PtxTarget(const Accusation &accusation, const Failure &failure, const Runner &runner);

  /// The second has compute-sanitizer look at each pass's result.
  std::size_t forms() const override { return 2; }
  std::optional<Setup> setup(const Approach &approach) const override;
  bool survives(const Repro &repro, bool quickly, const Runner &runner) const override;
  std::string completed(const Repro &repro) const override;
  Verification verify(const Repro &repro, const Approach &approach) const override;

  /// With as little data as is known to do for this text.
  NamedTexts filesFor(const std::string &text) const;

  /// A text that goes wrong, ready to run.
  struct Trial {
    WrongLaunch wrong;
    Builds builds;
  };
  /// Empty if it does not go wrong.
  std::optional<Trial> trialOf(const Command &command, const std::string &text, const Runner &runner) const;

  /// The same for other PTX of the same kernel, which must leave no word to chance.
  std::optional<Trial> trialOf(const std::string &text, const Launch &launch, const Runner &runner) const;
  /// With as little memory and as few blocks as will do.
  std::optional<Trial> smallestTrialOf(const std::string &text, const Launch &launch) const {
    return shrunk(command_, text, launch, /*keepsBlock=*/true);
  }
  /// `comparing` is the script that its reader will run.
  Verification verificationOf(const Trial &trial, const std::optional<Invocation> &comparing) const;

private:
  class RunOracle;
  struct Run;
  Run run(const Command &command, const std::string &text, const Launch &launch, const Runner &runner) const;
  /// As its reader will have it.
  std::string withClearing(const std::string &text) const;
  Launch launchFor(const std::string &text) const;
  std::optional<Trial> shrunk(const Command &command, const std::string &text, const Launch &launch,
                              bool keepsBlock) const;

  const Accusation &accusation_;
  Command command_;
  Runner runner_;
  Narrowed narrowed_;
  /// False if the original is one that the guards would stop.
  bool isGuarded_ = true;
  /// No test sees whether what tensor cores read was set, so such a kernel first clears its shared memory.
  bool clears_ = false;
  double guardSeconds_ = 0;
  mutable std::mutex mutex_;
  /// By the text that it is for.
  mutable std::map<std::string, Launch> trimmed_;
};

} // namespace cushrink
