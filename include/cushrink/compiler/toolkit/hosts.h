#pragma once

#include "cushrink/compiler/command/command.h"
#include "cushrink/compiler/command/variation.h"

namespace cushrink {

/// The command with each other major release of GCC on this machine as its host compiler, the newest first.
/// With `onlyOlder`, those whose objects the user's own libstdc++ is sure to serve.
std::vector<Variation> otherHostCompilers(const Command &command, bool onlyOlder);

} // namespace cushrink
