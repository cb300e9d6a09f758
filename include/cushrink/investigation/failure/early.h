#pragma once

#include "cushrink/explain/workarounds.h"

namespace cushrink {

/// The mildest of `rescue`'s changes with which the task's whole command compiles. It takes one core.
std::optional<Workaround> earlyWorkaround(const Task &task, const Compile &original, const Runner &runner);

} // namespace cushrink
