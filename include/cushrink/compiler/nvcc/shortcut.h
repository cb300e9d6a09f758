#pragma once

#include "cushrink/compiler/compiler.h"

namespace cushrink {

/// Runs only the failing step, for its architecture, and those that make its input, but no preprocessor.
/// Empty if nvcc's plan has no such step.
std::optional<Replay> nvccShortcut(const Command &command, const Failure &failure,
                                   const SharedLanguage &language, const Runner &runner);

struct DeviceCode {
  Observation seen;
  std::string ptx;
  fs::path cubin;
  ScratchFolder folder;
};
using DeviceCompiler = std::function<DeviceCode(const std::string &text, const Conditions &, const Runner &)>;

/// Runs only cicc and ptxas of the command, on preprocessed text.
DeviceCompiler deviceCompilerFor(const Command &command, const SharedLanguage &language,
                                 const Runner &runner);

} // namespace cushrink
