#pragma once

#include "cushrink/reduction/reduction.h"

namespace cushrink {

/// A Compiler Explorer address that carries the repro in itself; nothing is sent to make it.
/// Empty for a repro that is PTX, several files, or too long for an address.
std::string explorerLink(const Repro &repro, const Toolkit &toolkit);

} // namespace cushrink
