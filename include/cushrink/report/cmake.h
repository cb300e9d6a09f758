#pragma once

#include "cushrink/report/report.h"

namespace cushrink {

/// workaround.cmake; empty unless a verified workaround only adds flags to a compile that CMake could run.
std::string workaroundCMake(const Report &report);

} // namespace cushrink
