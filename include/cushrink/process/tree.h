#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <sys/types.h>
#include <vector>

namespace cushrink {

/// One process, which cannot be mistaken for a later one that has got its id.
struct ProcessIdentity {
  pid_t id = 0;
  /// In clock ticks since the machine was started.
  std::uint64_t started = 0;

  /// Empty if the process has ended.
  static std::optional<ProcessIdentity> of(pid_t id);
  bool isAlive() const { return of(id) == *this; }
  /// Does nothing once it has ended.
  void signal(int number) const;
  bool operator==(const ProcessIdentity &) const = default;
};

struct ProcessUsage {
  ProcessIdentity identity;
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

/// Kills a process and its descendants, whichever groups they have made.
void killTree(pid_t root);

/// The children of this process's first thread, which is where orphans go once `adoptOrphans` has been
/// called.
std::vector<pid_t> adoptedChildren();
void adoptOrphans();
/// Kills and reaps the orphans of this session. A daemon has left its session, and lives on.
void killOrphansOf(pid_t session);

} // namespace cushrink
