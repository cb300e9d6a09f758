#pragma once

#include "cushrink/system/files.h"

namespace cushrink {

/// Between the paths that the user knows and those of a recorded compile's copies.
class PathMap {
public:
  /// Without a folder of copies, each path is its own.
  PathMap() = default;
  explicit PathMap(const fs::path &copies) : copies_(resolved(copies)) {}

  bool hasCopies() const { return !copies_.empty(); }
  /// For each path in the text.
  std::string toUsers(StringRef text) const;
  std::string toCopy(StringRef path) const;

private:
  std::string copies_;
};

} // namespace cushrink
