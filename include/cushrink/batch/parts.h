#pragma once

#include "cushrink/batch/intake.h"
#include "cushrink/batch/reducing.h"

/// A shard leaves a part: the list of its groups. Merging gathers the parts, and their bugs, in one folder.
namespace cushrink {

struct Part {
  std::vector<Group> groups;
  Words problems;
};

void writePart(const fs::path &output, Shard shard, const Part &part);

/// Throws if a shard's part is missing, since its bugs would otherwise pass for fixed.
Part mergeParts(const std::vector<fs::path> &folders, const fs::path &output);

} // namespace cushrink
