#pragma once

#include <string>

namespace cushrink {

/// NVRTC's preprocessed header, with declarations of what the compiler knows by itself and Clang does not.
/// They are only for Clang, to which a call of an unknown function would hide all that its arguments use.
std::string withBuiltIns(const std::string &header, const std::string &source);

} // namespace cushrink
