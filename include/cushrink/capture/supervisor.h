#pragma once

#include "cushrink/capture/session.h"

namespace cushrink {

/// Empty for a call that compiles nothing, such as `--version` or a compiler cache's `-E`.
std::optional<Command> compileIn(const Words &words);

/// Leaves word of a compile that has ended with this shell status: a record if the compiler itself has
/// failed. Nothing that goes wrong here is more than a warning. `session` may be empty.
void recordCompile(const Words &words, int status, const Recording &recording, const fs::path &session);

/// Runs a compiler as if cushrink were not there, records what came of it, and ends as it does. `program` is
/// its file, and `words` begin with the name that it was called by.
int supervise(const fs::path &program, const Words &words, const Recording &recording,
              const fs::path &session);

/// If the preloaded library has started this process, does its work and returns the exit status.
std::optional<int> serveAsSupervisor(const Words &arguments);

} // namespace cushrink
