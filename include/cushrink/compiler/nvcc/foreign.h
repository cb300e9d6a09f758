#pragma once

#include "cushrink/compiler/compiler.h"
#include "cushrink/compiler/tactics.h"

/// Text that was preprocessed elsewhere, and brings its own copy of CUDA's headers.
namespace cushrink {

/// Keeps nvcc from including `cuda_runtime.h`, but for its keywords.
constexpr StringRef standAloneFlag = "-Xcompiler=-D__CUDA_RUNTIME_H__,-D_CTYPE_H,-imacros,crt/host_defines.h";
/// Gives `long` the 32 bits that it has on Windows.
constexpr StringRef windowsLongFlag = "-Xcicc=--force-llp64";

bool hasFlag(const Command &command, StringRef flag);
/// Without those two.
Command withoutForeignFlags(const Command &command);

/// Deletes each declaration in which the front end finds an error, again and again, and returns the last
/// compile. With `sparesSource` the device code of the user's source file stays.
Observation deleteRejected(Source &source, const Replay &replay, const Task &task, bool sparesSource);

/// The same code for nvcc without those two flags, less the declarations that clash with nvcc's own; or, if
/// it needs neither, with its own copy of the standard library.
std::optional<Form> plainNvccForm(Form reduced, const Task &task, const Failure &failure);

} // namespace cushrink
