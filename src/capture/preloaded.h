#pragma once

#include <string>

namespace cushrink {

/// The path of the library in preload/, for LD_PRELOAD.
const std::string &captureLibrary();

} // namespace cushrink
