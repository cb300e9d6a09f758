#pragma once

#include "cushrink/system/owned_folder.h"

namespace cushrink {

/// The files of a folder that `batch` or `merge` has written to. Each bug's folder has a ledger of its own.
OwnedFolder filesOfBatch(const fs::path &folder);

/// Those that a release without a ledger has written for Slurm, at `name` in a folder.
std::vector<fs::path> formerSlurmFiles(const fs::path &folder, const fs::path &name);

/// Whether a file in `parts/` has the name of a shard's part, or one in `bugs/` that of a bug.
bool isPartName(const fs::path &file);
bool isBugName(const fs::path &file);

} // namespace cushrink
