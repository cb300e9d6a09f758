#pragma once

#include "cushrink/compiler/run/compile.h"

namespace cushrink {

/// The plain command for a file that came without one.
Command defaultCommandFor(const fs::path &file);

/// Looks through toolkits and sets of flags for a way in which the task's one input fails, and changes the
/// task to that. Returns the failing compile; if there is none, the most telling other one.
Compile huntFailure(Task &task, const std::vector<Words> &flagSets, bool anyToolkit);

} // namespace cushrink
