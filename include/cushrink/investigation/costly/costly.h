#pragma once

#include "cushrink/investigation/investigation.h"

namespace cushrink {

/// A compile that passes a limit of time or memory, whether it is endless or only costly.
std::unique_ptr<Investigation> claimCostlyCompile(const Brief &brief, const Task &task,
                                                  const Compile &original);

} // namespace cushrink
