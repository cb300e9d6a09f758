#pragma once

#include "cushrink/explain/explanation.h"
#include "cushrink/investigation/failure/target.h"

namespace cushrink {

/// The guilty pass, the sweep of the repro, and the workarounds. The rest is as in `Scope`.
void explainRepro(const FailureTarget &target, const Bug &bug, const Reduction &reduction,
                  bool mayQuoteSource, double seconds, Explanation &explanation);

/// The sweep and the workarounds for a command that has not been reduced.
Explanation explainCommand(const FailureTarget &target);

} // namespace cushrink
