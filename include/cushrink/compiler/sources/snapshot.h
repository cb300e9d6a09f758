#pragma once

#include "cushrink/compiler/run/compile.h"

#include <map>

namespace cushrink {

/// The files that a command reads, by absolute path: its inputs and headers, less the toolkit's and the host
/// compiler's own. With them the command can run where the user's tree is not, or on a changed copy.
using Snapshot = std::map<std::string, std::string>;

Snapshot takeSnapshot(const Task &task);

/// Writes the files below `root` and returns the command that reads them there.
Command restoreSnapshot(const Snapshot &snapshot, Command command, const fs::path &root);

} // namespace cushrink
