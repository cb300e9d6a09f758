#pragma once

#include "cushrink/reduce/reduction.h"

namespace cushrink {

/// For a failure of ptxas on CUDA source: the PTX that the repro compiles to, reduced in turn, with its ptxas
/// command.
std::optional<Repro> reducePtxOf(const Repro &repro, const Task &task, const Failure &failure);

} // namespace cushrink
