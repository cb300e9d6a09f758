#pragma once

#include "cushrink/compiler/compiler.h"

namespace cushrink {

/// Clang in CUDA mode.
const Compiler &clangCompiler();

} // namespace cushrink
