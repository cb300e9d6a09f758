#pragma once

#include <cstdint>
#include <string>
#include <sys/types.h>
#include <vector>

namespace cushrink {

/// What a process and its descendants are using at one moment.
struct TreeUsage {
  std::vector<pid_t> processes;
  /// The CPU time of the live process that has had the most: one step of a compile, not their sum.
  double cpuSeconds = 0;
  std::uint64_t residentBytes = 0;
  /// Whether any thread is running, waiting for a core or waiting for the disk.
  bool active = false;
};

TreeUsage measureTree(pid_t root);

} // namespace cushrink
