#pragma once

#include "cushrink/investigation/failure/target.h"
#include "cushrink/investigation/investigation.h"

namespace cushrink {

/// A compile that crashes, or ends in an error that is the compiler's own.
class FailureInvestigation : public Investigation {
public:
  FailureInvestigation(const Brief &brief, std::unique_ptr<FailureTarget> target)
      : brief_(brief), target_(std::move(target)) {}

  const Target &target() override;
  std::optional<Workaround> findWorkaround(const Runner &runner) const override;
  void explain(const Bug &bug, const Scope &scope) override;
  void sweep() override;
  std::string scriptLines(const Command &command, const ScriptCall &call) const override;

protected:
  const Brief &brief_;

private:
  std::unique_ptr<FailureTarget> target_;
};

std::unique_ptr<Investigation> claimFailure(const Brief &brief, const Task &task, const Compile &original);

} // namespace cushrink
