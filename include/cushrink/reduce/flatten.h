#pragma once

#include "cushrink/nvcc/toolkit.h"
#include "cushrink/syntax/origins.h"

namespace cushrink {

/// Preprocessed text as a source file again: without what nvcc includes by itself, and with CUDA's keywords.
/// `lenient` keeps the pragmas and the system header status that hide the compiler's complaints about
/// libraries.
/// A header that only the device's `cuda_runtime.h` brings in, as listed in `devicePrelude`, is kept for the
/// host alone.
Source flatten(StringRef preprocessed, const fs::path &folder, const Toolkit &toolkit, bool lenient,
               const Words &devicePrelude = {});

/// All of a preprocessed text, without line markers and pragmas.
std::string withoutDirectives(StringRef preprocessed);

/// A source file as it stands.
Source readSource(const fs::path &file);

/// A source file with the user's own headers copied in. Comments, macros and other `#include`s stay.
Source inlineHeaders(const fs::path &file, const Command &command, const Toolkit &toolkit);

} // namespace cushrink
