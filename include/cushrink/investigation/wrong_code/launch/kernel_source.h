#pragma once

#include "cushrink/compiler/library/library.h"
#include "cushrink/investigation/wrong_code/launch/program_code.h"

namespace cushrink {

/// The CUDA source of a kernel, however it was compiled.
struct KernelSource {
  /// A call of nvcc with the flags that it was compiled with.
  Task task;
  std::string architecture;
  /// Self-contained; the likeliest to compile comes first.
  std::vector<std::function<Source()>> texts;
};

/// Of a call of nvcc that cushrink has made itself.
KernelSource sourceOf(const ProgramCode::Unit &unit, const Task &task);
/// Of one that was seen under the user's command.
KernelSource sourceOfNvccCall(const Task &task, const std::string &architecture);
/// Of a call of NVRTC, for the nvcc beside `ptxas`. `task` has the conditions.
KernelSource sourceOfNvrtcCall(const SavedCall &call, const fs::path &ptxas, const Task &task,
                               const std::string &architecture);

} // namespace cushrink
