#pragma once

#include "cushrink/compiler/compiler.h"

namespace cushrink {

/// Runs only the failing step, for its architecture, and those that make its input, but no preprocessor.
/// Empty if nvcc's plan has no such step.
std::optional<Replay> nvccShortcut(const Command &command, const Failure &failure,
                                   const SharedLanguage &language, const Runner &runner);

} // namespace cushrink
