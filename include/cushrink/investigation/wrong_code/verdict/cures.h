#pragma once

#include "cushrink/explain/sweep.h"
#include "cushrink/explain/workarounds.h"
#include "cushrink/investigation/wrong_code/verdict/judge.h"

namespace cushrink {

/// Assembles the PTX with each installed ptxas and at each level, and replays the launch. The task's command
/// is the call of ptxas that gets it wrong.
Sweep sweepAssemblers(const Task &task, const Bug &bug, const std::string &ptx, const WrongLaunch &wrong,
                      const Builds &builds);

/// The nearest ptxas and the highest level that the sweep shows to be right, as the kernel's maker takes
/// them.
std::vector<Workaround> curesIn(const Sweep &sweep, const Toolkit &own, Maker maker, unsigned device);

} // namespace cushrink
