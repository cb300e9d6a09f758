#pragma once

#include "cushrink/target/target.h"

namespace cushrink {

/// The target for the failure of `original`, a compile of the task's command. Both must outlive it.
std::unique_ptr<Target> failureTarget(const Task &task, const Compile &original);

} // namespace cushrink
