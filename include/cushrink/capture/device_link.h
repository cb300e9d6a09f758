#pragma once

#include "cushrink/records/record.h"

namespace cushrink {

struct Traced {
  /// Compiles the sources and links them, in one call.
  Command command;
  /// The objects that the failure needs but no known compile made. With any, the command is of no use.
  std::vector<fs::path> untraced;
};

/// From a device link of objects, which ends in `failure`, back to the sources of those that it needs.
Traced traceToSources(const Task &link, const Failure &failure, const std::vector<Success> &compiles);

} // namespace cushrink
