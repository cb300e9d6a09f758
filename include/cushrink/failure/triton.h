#pragma once

#include "cushrink/failure/failure.h"
#include "cushrink/failure/symptom.h"
#include "cushrink/process/crash_stack.h"

/// How Triton tells of its own failures: through MLIR, LLVM and Python's tracebacks.
namespace cushrink {

/// Whether the line, of any program's output, can only be part of such a failure.
bool isOfTritonFailure(StringRef line);
/// Whether it is the last thing that MLIR says of a failed pass.
bool endsFailedPipeline(StringRef line);
/// For a frame of a traceback, whether it is one of the stages after the front end; empty for any other line.
std::optional<bool> isFrameOfBackEnd(StringRef line);

/// Empty if the kernel or the set-up is at fault. `crash` has a signal even where MLIR has caught it.
std::optional<Failure> tritonFailureIn(llvm::ArrayRef<OutputLine> lines,
                                       const std::optional<CrashStack> &crash);

} // namespace cushrink
