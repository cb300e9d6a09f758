#pragma once

#include "cushrink/syntax/origins.h"

namespace cushrink {

struct Flattening {
  /// Where the preprocessor ran.
  fs::path folder;
  /// Folders whose headers are not the user's, beside those that the preprocessor marks as the system's.
  std::vector<fs::path> libraries;
  /// Keeps the pragmas and the system header status that hide the compiler's complaints about libraries.
  bool lenient = false;
  /// The headers that the compiler includes by itself for the device. Those that it does not for this text
  /// are kept for the host alone.
  Words devicePrelude;
  /// Keeps what the compiler includes by itself.
  bool keepsPrelude = false;
};

/// Preprocessed text as a source file again: without what the compiler includes by itself, and with CUDA's
/// keywords.
Source flatten(StringRef preprocessed, const Flattening &how);

/// The text with line markers, from which a preprocessor and `flatten` get its origins back.
std::string withLineMarkers(const Source &source);

/// All of a preprocessed text, without line markers and pragmas.
std::string withoutDirectives(StringRef preprocessed);

/// The `#include` lines of a text, each made harmless where its file is missing.
std::string includesOf(StringRef text);

} // namespace cushrink
