#pragma once

#include "cushrink/batch/intake.h"
#include "cushrink/batch/reducing.h"

/// How an anonymous part's `input` begins.
constexpr std::string_view anonymousInput = "anonymous-";

/// A shard leaves a part: the list of its groups. Merging gathers the parts, and their bugs, in one folder.
namespace cushrink {

struct Part {
  std::vector<Group> groups;
  Words problems;
  std::vector<Product> passed;
  /// As `Intake::digest`.
  std::string input;
  /// One for each shard's run that went into it.
  Words runs;

  bool isAnonymous() const { return input.starts_with(anonymousInput); }
};

/// Relative to the output folder.
fs::path partFileOf(Shard shard);
void writePart(const OwnedFolder &output, Shard shard, const Part &part);

/// Throws if a shard's part is missing, or is left from an earlier night: one that has been merged before,
/// here or as one of `mergedRuns`, beside one that has not.
Part mergeParts(const std::vector<fs::path> &folders, const OwnedFolder &output, const Words &mergedRuns);

} // namespace cushrink
