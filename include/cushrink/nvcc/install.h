#pragma once

#include "cushrink/nvcc/toolkit.h"

namespace cushrink {

/// The releases that `toolkits install all` gets.
Words installableReleases();

/// Installs a release such as "12.4" from conda-forge into `ownToolkitFolder`, unless it is there.
Toolkit installToolkit(const std::string &release);

} // namespace cushrink
