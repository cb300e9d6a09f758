#pragma once

#include "cushrink/investigation/wrong_code/ptx_repro/narrowing.h"
#include "cushrink/investigation/wrong_code/ptx_repro/tester.h"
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

  /// Of a text that has gone wrong before; empty if it does not now.
  std::optional<PtxTrial> trialOf(const Command &command, const std::string &text,
                                  const Runner &runner) const;

  /// The same for other PTX of the same kernel, which must leave no word to chance.
  std::optional<PtxTrial> trialOf(const std::string &text, const Launch &launch, const Runner &runner) const;
  /// With as little memory and as few blocks as will do.
  std::optional<PtxTrial> smallestTrialOf(const std::string &text, const Launch &launch) const {
    return shrunk(command_, text, launch, /*keepsBlock=*/true);
  }
  /// `comparing` is the script that its reader will run.
  Verification verificationOf(const PtxTrial &trial, const std::optional<Invocation> &comparing) const;

private:
  class RunOracle;
  PtxRun run(const Command &command, const std::string &text, Standing standing, const Runner &runner) const;
  /// As its reader will have it.
  std::string withClearing(const std::string &text) const;
  Launch launchFor(const std::string &text) const;
  std::optional<PtxTrial> shrunk(const Command &command, const std::string &text, const Launch &launch,
                                 bool keepsBlock) const;

  const Accusation &accusation_;
  Command command_;
  Runner runner_;
  Narrowed narrowed_;
  PtxTester tester_;
  /// No test sees whether what tensor cores read was set, so such a kernel first clears its shared memory.
  bool clears_ = false;
  mutable std::mutex mutex_;
  /// By the text that it is for.
  mutable std::map<std::string, Launch> trimmed_;
};

} // namespace cushrink
