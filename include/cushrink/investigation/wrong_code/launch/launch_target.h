#pragma once

#include "cushrink/investigation/wrong_code/launch/finding.h"
#include "cushrink/reduction/target.h"

namespace cushrink {

/// Reduces the kernel of the search's wrong launch, and that launch, to a program that checks one value. Null
/// if the launch cannot be written as a program. The search must outlive the target.
std::unique_ptr<Target> launchTarget(const Task &task, const LaunchSearch &search, const Failure &failure);

} // namespace cushrink
