#pragma once

#include "cushrink/compiler/run/compile.h"

/// An error of ptxas, nvlink or the host compiler is about text that nvcc generated from the user's. It is
/// the user's until something shows otherwise.
namespace cushrink {

/// How to judge what `step`, one of `steps`, prints. The result refers to its arguments.
Circumstances circumstancesOf(const Step &step, const std::vector<Step> &steps, const fs::path &folder,
                              const Limits &limits, const Runner &runner);

/// As `Compiler::hasControlFor`.
bool hasNvccControl(const Task &task, const Compile &compiled);

} // namespace cushrink
