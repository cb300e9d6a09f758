#pragma once

#include "cushrink/compiler/tactics.h"
#include "cushrink/investigation/wrong_code/ptx_repro/target.h"

namespace cushrink {

/// Reduces the Python of a Triton kernel to one whose PTX the same ptxas still gets wrong on the saved
/// launch.
class TritonTarget : public Target {
public:
  /// `task` compiles the captured kernel. `ptx` judges each candidate's PTX, and like the accusation must
  /// outlive this.
  TritonTarget(Task task, const PtxTarget &ptx, const Accusation &accusation);

  std::size_t forms() const override { return 1; }
  std::optional<Setup> setup(const Approach &approach) const override;
  bool survives(const Repro &repro, bool quickly, const Runner &runner) const override;
  Verification verify(const Repro &repro, const Approach &approach) const override;

  /// For the last text that was verified: repro_python.sh, and the launch that it makes.
  const NamedTexts &files() const { return files_; }

private:
  class LaunchOracle;
  struct Compiled {
    Observation seen;
    /// As `kernelAlone`, with exact arithmetic; empty if the text does not fit the launch.
    std::string ptx;
    std::string kernel;
    Launch launch;
  };
  Compiled compiled(const Command &command, const std::string &text, const Runner &runner) const;

  Task task_;
  const PtxTarget &ptx_;
  const Accusation &accusation_;
  Form form_;
  mutable NamedTexts files_;
};

} // namespace cushrink
