#pragma once

#include "cushrink/system/files.h"

namespace cushrink {

/// A `# 12 "file.h" 1 3` line of preprocessed text.
struct LineMarker {
  std::string file;
  unsigned line = 0;
  bool entersFile = false;
  bool leavesFile = false;
  bool isSystemHeader = false;
};

std::optional<LineMarker> parseLineMarker(StringRef line);

/// The files that went into a preprocessed text, each once, as the preprocessor named them.
Words filesIn(StringRef preprocessed);

} // namespace cushrink
