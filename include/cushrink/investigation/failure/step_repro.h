#pragma once

#include "cushrink/investigation/failure/target.h"
#include "cushrink/reduction/reduction.h"

namespace cushrink {

/// Where the failing step can stand alone, as ptxas can: what the repro gives that step, reduced in turn.
std::optional<Reduction> reduceFailingStep(const Repro &repro, const FailureTarget &target);

} // namespace cushrink
