#pragma once

#include "cushrink/explain/cause.h"

namespace cushrink {

/// A change to one of the user's files that leaves the program's meaning as it is.
struct SourceChange {
  std::string description;
  std::string file;
  std::string before;
  std::string after;
};

/// The changes that might steer the compiler around the failure, the likeliest first.
std::vector<SourceChange> proposeSourceChanges(const std::vector<SourceLine> &lines, StringRef repro,
                                               const Failure &failure);

} // namespace cushrink
