#pragma once

#include "cushrink/compiler/run/compile.h"

/// What it takes to call a failed compile a compiler bug.
namespace cushrink {

/// Compiles a command that is expected to fail. One that compiles quickly gets a few more chances, since some
/// crashes are flaky.
Compile compileWithChances(const Task &task);
/// The same, with a failure weighed as by `weighEvidence`.
Compile findFailure(const Task &task);

/// Takes the failure out of a compile of the task's command unless it is the compiler's own: an empty file
/// must not show it, and an error that the user may have earned needs a control that accepts the same source.
/// Throws if a limit is so low that an empty file passes it.
void weighEvidence(const Task &task, Compile &compiled);

} // namespace cushrink
