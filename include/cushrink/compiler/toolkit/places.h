#pragma once

#include "cushrink/system/files.h"

/// Where compilers are looked for.
namespace cushrink {

/// Where `toolkits install` puts toolkits.
fs::path ownToolkitFolder();

/// Folders that may hold a toolkit, the preferred ones first.
std::vector<fs::path> likelyPlaces();

/// The files that a pattern such as `bin/nvcc` finds in a toolkit's root, or in the folder that holds them.
/// A compiler finds its parts from the path that it was started by, so links are followed.
std::vector<fs::path> programsAt(const fs::path &place, StringRef pattern);

/// The folders in a variable such as PATH.
std::vector<fs::path> foldersIn(StringRef list);

} // namespace cushrink
