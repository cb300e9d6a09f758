#pragma once

#include "cushrink/explain/sweep.h"

namespace cushrink {

/// An earlier repro on today's toolkits.
struct Recheck {
  fs::path folder;
  std::string title;
  /// Oldest first; none if the repro cannot be run again.
  std::vector<Cell> cells;
  /// What differs from the earlier report, or why nothing was run, in sentences.
  Words changes;

  /// Whether it fails on the newest toolkit that could try it.
  bool stillFails() const;
};

/// The folders that hold a repro: this one, or those of a batch's bugs. Throws if there is none.
std::vector<fs::path> reproFoldersIn(const fs::path &folder);

/// Writes nothing to the folder. `timeoutGiven` says that the limit outranks the one in repro.sh.
Recheck recheck(const fs::path &folder, Conditions conditions, bool timeoutGiven, const Words &toolkits,
                const Runner &runner);

} // namespace cushrink
