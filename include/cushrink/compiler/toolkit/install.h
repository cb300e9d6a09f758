#pragma once

#include "cushrink/compiler/toolkit/toolkit.h"
#include "cushrink/process/runner.h"

namespace cushrink {

/// The releases that conda-forge has, oldest first.
Words installableReleases(const Runner &runner);

/// Installs a release such as "12.4" or "12.6.2" from conda-forge into `ownToolkitFolder`, unless it is
/// there.
Toolkit installToolkit(const std::string &release, const Runner &runner);

/// A GCC, with a C library of its own, that every release accepts. It is there once a toolkit has been
/// installed.
fs::path spareHostCompiler();

} // namespace cushrink
