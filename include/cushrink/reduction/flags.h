#pragma once

#include "cushrink/reduction/target.h"

namespace cushrink {

/// The command without the options and variables that the failure does not need. The mode and the
/// architecture stay, since their defaults differ between toolkits.
Command dropNeedlessFlags(const Target &target, const Repro &repro, bool quickly, const Runner &runner);

} // namespace cushrink
