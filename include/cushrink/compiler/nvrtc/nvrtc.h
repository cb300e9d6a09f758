#pragma once

#include "cushrink/compiler/library/library.h"

namespace cushrink {

const LibraryCompiler &nvrtcCompiler();

/// An NVRTC command's one source with all its headers and name expressions in it, and the language of that.
/// Empty if it cannot be preprocessed.
std::optional<Form> selfContained(const Task &task, bool withNames = true);

/// A call of nvcc on repro.cu, with those flags of an NVRTC command that decide the code.
Command nvccCommandLike(const Command &command);

} // namespace cushrink
