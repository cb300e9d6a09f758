#pragma once

#include "cushrink/compiler/run/step.h"
#include "cushrink/failure/failure.h"

namespace cushrink {

/// From what `ptxas -v` has printed, and the cubins that it has written; empty if it printed nothing.
std::optional<CodeSize> codeSizeOf(const std::vector<Step> &steps);

} // namespace cushrink
