#pragma once

#include <string>

namespace cushrink {

/// The same tokens laid out afresh, whatever their layout was. Comments stay.
std::string formatSource(const std::string &text);

} // namespace cushrink
