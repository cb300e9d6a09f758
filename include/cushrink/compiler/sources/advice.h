#pragma once

#include "cushrink/compiler/run/compile.h"
#include "cushrink/compiler/toolkit/toolkit.h"

/// Causes that lie in the user's files or set-up, which the compiler's own messages do not name.
namespace cushrink {

/// The largest input, before or after preprocessing, that cushrink takes on.
constexpr std::uintmax_t maximumInputBytes = 256 << 20;

/// Throws if the command has no input, or one that is missing, too large or unreadable to nvcc.
void requireUsableInputs(const Command &command);

/// Warnings about the compile: CUDA headers from another toolkit, damage from pasting.
Words adviceOn(const Command &command, const Toolkit &toolkit, const Compile &compile);

} // namespace cushrink
