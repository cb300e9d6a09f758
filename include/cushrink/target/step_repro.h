#pragma once

#include "cushrink/target/reduction.h"

namespace cushrink {

/// Where the failing step can stand alone, as ptxas can: what the repro gives that step, reduced in turn.
std::optional<Reduction> reduceFailingStep(const Repro &repro, const Task &task, const Failure &failure);

} // namespace cushrink
