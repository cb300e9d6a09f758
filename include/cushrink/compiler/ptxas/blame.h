#pragma once

#include "cushrink/failure/classify.h"

namespace cushrink {

/// Whose fault it is that ptxas rejects a file which a compiler has generated.
Blamed blameForPtx(const Diagnostic &error, const fs::path &ptxFile);

} // namespace cushrink
