#pragma once

#include <string>

namespace cushrink {

/// The name and driver of the first GPU; empty if there is none.
std::string findGpu();

} // namespace cushrink
