#pragma once

#include "cushrink/reduce/target.h"

namespace cushrink {

/// The target for the failure of `original`, a compile of the task's command. Both must outlive it.
std::unique_ptr<Target> failureTarget(const Task &task, const Compile &original);

/// The command with its flags changed in each way that tends to avoid a failure in cicc or ptxas.
std::vector<Command> controlsFor(const Command &command, Stage stage);

} // namespace cushrink
