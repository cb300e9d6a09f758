#pragma once

#include "cushrink/explain/cause.h"
#include "cushrink/reduction/reduction.h"

namespace cushrink {

/// The innermost line of the user's own files that leads to the failure; empty if none is known.
std::optional<SourceLine> usersLineOf(const Reduction &reduction, const Failure &failure,
                                      const Runner &runner);

} // namespace cushrink
