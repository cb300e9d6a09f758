#pragma once

#include "cushrink/investigation/investigation.h"

namespace cushrink {

/// For --wrong-code.
std::unique_ptr<Investigation> findWrongCode(const Brief &brief);

} // namespace cushrink
