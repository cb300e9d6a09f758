#pragma once

#include "cushrink/investigation/failure/target.h"
#include "cushrink/report/report.h"

namespace cushrink {

/// Where the failing step can stand alone, as ptxas can: what the repro gives that step, reduced in turn.
std::optional<Reduction> reduceFailingStep(const Repro &repro, const FailureTarget &target);

/// The other way round: adds a repro for the compiler that has generated the target's input and run its
/// command, and takes the user's lines from that.
void reduceCaller(const Task &caller, const FailureTarget &target, Report &report);

} // namespace cushrink
