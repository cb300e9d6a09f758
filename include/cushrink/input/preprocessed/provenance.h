#pragma once

#include "cushrink/system/files.h"
#include "cushrink/system/text.h"

namespace cushrink {

/// How an intermediate file was made, as far as it and the files beside it say.
struct Provenance {
  bool onWindows = false;
  /// "12.9"; empty if unknown.
  std::string release;
  /// nvcc's flags: the architecture, the standard, -G.
  Words flags;
};

/// Whether the name is that of a file which nvcc has preprocessed.
bool isPreprocessedName(StringRef name);

/// For preprocessed text or PTX.
Provenance provenanceOf(const fs::path &file, StringRef text);

/// The nvcc flags that lead to these arguments of cicc or cudafe++.
Words nvccFlagsFor(const Words &arguments);

} // namespace cushrink
