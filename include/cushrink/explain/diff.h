#pragma once

#include "cushrink/system/text.h"

namespace cushrink {

/// A unified diff of two texts that differ in one place, or in several without any line being added or
/// removed.
std::string unifiedDiff(StringRef oldName, StringRef oldText, StringRef newName, StringRef newText);

} // namespace cushrink
