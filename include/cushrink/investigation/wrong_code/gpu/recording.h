#pragma once

#include "cushrink/investigation/wrong_code/gpu/module.h"
#include "cushrink/process/reaper.h"
#include "cushrink/process/runner.h"

namespace cushrink {

/// One run of a program under the launch recorder.
struct LaunchRecording {
  Outcome outcome;
  /// In the order of the launches.
  std::vector<fs::path> files;
  /// Each kind of launch that could not be saved.
  Words unsaved;
  ScratchFolder folder;
};

/// Saves the launches of the modules' kernels.
LaunchRecording recordLaunches(Invocation program, const std::vector<Module> &modules, const Runner &runner);

/// Its variables go by their plain names.
Launch readLaunch(const fs::path &file);

} // namespace cushrink
