#pragma once

#include "cushrink/compiler/compiler.h"

namespace cushrink {

const Compiler &ptxasCompiler();

/// If an older ptxas has refused PTX for its `.version` alone, the text with the version that it takes, which
/// it still refuses if it lacks an instruction. Otherwise empty.
std::string withVersionWantedBy(StringRef output, StringRef ptx);

} // namespace cushrink
