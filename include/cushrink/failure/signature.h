#pragma once

#include "cushrink/failure/failure.h"

namespace cushrink {

/// Sets the failure's signature from its stage, kind and reason, and for a crash from its call stack.
void sign(Failure &failure, const std::optional<CrashStack> &crash);

} // namespace cushrink
