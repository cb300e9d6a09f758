#pragma once

#include "cushrink/compiler/compiler.h"

namespace cushrink {

const Compiler &nvccCompiler();

/// The shell lines that set NVCC to a path that holds from any folder.
extern const StringRef findingNvcc;

} // namespace cushrink
