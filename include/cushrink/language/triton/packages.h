#pragma once

#include "cushrink/system/files.h"

/// cushrink's own Python, which is built into the program as one archive.
namespace cushrink {

/// A path from which Python can import the packages while this process lives.
const std::string &pythonPackages();

/// The words that run the `main` of a module, such as "cushrink_python.worker".
Words callOfModule(const fs::path &python, StringRef module);

} // namespace cushrink
