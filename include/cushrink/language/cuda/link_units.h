#pragma once

#include "cushrink/syntax/units.h"

namespace cushrink {

/// The translation units of a link error as one text. What they have in common stands in it once, so that no
/// edit can give an inline function or a class two definitions.
Source joinUnits(const std::vector<Source> &units);

} // namespace cushrink
