#pragma once

#include "cushrink/compiler/run/compile.h"

/// Compiles that run only some of nvcc's steps, on the user's own source.
namespace cushrink {

/// With these cicc names each optimisation pass as it starts, and skips those past the limit.
Words ciccPassLimit(int limit);

/// As `Compiler::compileTowards`.
std::optional<Compile> runStepsTowards(const Failure &goal, const Command &command,
                                       const Conditions &conditions, const Runner &runner);

/// As `Compiler::suspectOf`.
std::string ciccSuspectOf(const Task &task, const Compile &original, const Limits &limits);

} // namespace cushrink
