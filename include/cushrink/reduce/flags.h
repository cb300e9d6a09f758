#pragma once

#include "cushrink/reduce/target.h"

namespace cushrink {

/// The command without the options and variables that the failure does not need. The mode and the
/// architecture stay, since their defaults differ between toolkits.
Command dropNeedlessFlags(Target &target, const std::string &text, const Command &command, unsigned jobs);

} // namespace cushrink
