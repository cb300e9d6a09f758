#pragma once

#include "cushrink/batch/reducing.h"

namespace cushrink {

/// Reduces the groups as the tasks of a Slurm job array, and waits. A task that ends without a result is
/// submitted again. The output folder and the records must be on a file system that the nodes share. Returns
/// how many groups were submitted. The tasks' script and logs go to the folder `name` of `work`.
std::size_t reduceOnSlurm(const std::vector<Group> &groups, const BatchSettings &settings,
                          const Words &sbatchOptions, const OwnedFolder &work, const fs::path &name);

} // namespace cushrink
