#pragma once

#include "cushrink/system/text.h"

#include <optional>

/// NVIDIA's programs have no symbols and print nothing when they crash. A small preloaded library
/// (crash_handler.cpp) prints their call stack, which needs no ptrace.
namespace cushrink {

struct CrashStack {
  struct Frame {
    /// Offsets into its module: where the frame is, and where its function starts.
    std::uint64_t address = 0;
    std::uint64_t function = 0;
  };
  std::string program;
  int signal = 0;
  /// Innermost first; frames in the system's libraries are left out.
  std::vector<Frame> frames;
};

/// The setting of LD_PRELOAD that adds the handler to `preloaded`, where the system allows it.
std::string withCrashHandler(StringRef preloaded);

/// Removes the handler's lines from a program's output and returns the stack in the first.
std::optional<CrashStack> takeCrashStack(std::string &output);

} // namespace cushrink
