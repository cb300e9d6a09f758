#pragma once

#include <optional>

namespace cushrink {

/// cushrink runs copies of itself to parse, to call a compiler library and to replay launches. If these are
/// the arguments of such a child, does its work and returns the exit status. Call first in `main`.
std::optional<int> serveAsChild(int argc, char **argv);

} // namespace cushrink
