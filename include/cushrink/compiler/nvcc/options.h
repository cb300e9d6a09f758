#pragma once

#include "cushrink/compiler/command/command.h"

namespace cushrink {

llvm::ArrayRef<KnownOption> nvccOptions();

/// Adds the arguments as nvcc reads them: with those in NVCC_PREPEND_FLAGS and NVCC_APPEND_FLAGS, and without
/// what would make the host compiler write beside the user's files.
Command readNvccArguments(Command command, Words arguments);

} // namespace cushrink
