#pragma once

#include "cushrink/reduce/target.h"

namespace cushrink {

/// The plain command for a file that came without one.
Command defaultCommandFor(const fs::path &file);

/// Looks through toolkits and flags for a way in which the task's one input fails, and changes the task to
/// that. Returns the failing compile; if there is none, the most telling other one.
Compile huntFailure(Task &task, bool anyToolkit);

} // namespace cushrink
