#pragma once

#include <cstdint>
#include <string>
#include <sys/types.h>
#include <vector>

namespace cushrink {

struct ProcessUsage {
  pid_t id = 0;
  /// The name of its program's file, cut to 15 bytes.
  std::string program;
  double cpuSeconds = 0;
  std::uint64_t residentBytes = 0;
};

/// What a process and its descendants are using at one moment.
struct TreeUsage {
  /// Parents come before their children.
  std::vector<ProcessUsage> processes;
  /// Whether any thread is running, waiting for a core or waiting for the disk.
  bool active = false;

  /// The CPU time of the live process that has had the most: one step of a compile, not their sum.
  double cpuSeconds() const;
  std::uint64_t residentBytes() const;
};

TreeUsage measureTree(pid_t root);

} // namespace cushrink
