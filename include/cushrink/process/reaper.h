#pragma once

#include "cushrink/system/files.h"

#include <sys/types.h>

/// The reaper is a small process that outlives this one. However this one ends, SIGKILL included, the reaper
/// kills the children still running, with all that they have started, and removes the scratch space.
namespace cushrink {

/// How the name of every run's scratch space begins.
constexpr StringRef scratchPrefix = "cushrink-scratch-";

/// Starts the reaper on first use, which must come before the first thread, and returns the scratch space.
const fs::path &scratchRoot();

/// A child must be forgotten before it is reaped, after which its id may be anyone's.
void watchChild(pid_t child);
void forgetChild(pid_t child);

/// A server that a command has left running still names our libraries in its LD_PRELOAD. If there is one,
/// they outlast this process, and a later run removes them once it has ended.
void keepLibrariesForDaemons();

/// A new, empty folder that is removed with this object. All have paths of the same length, which keeps a
/// compiler's memory layout, and so its crashes, the same in each.
class ScratchFolder {
public:
  ScratchFolder();
  ScratchFolder(ScratchFolder &&other) noexcept : path_(std::exchange(other.path_, {})) {}
  ScratchFolder &operator=(ScratchFolder &&other) noexcept {
    std::swap(path_, other.path_);
    return *this;
  }
  ~ScratchFolder();
  const fs::path &path() const { return path_; }
  fs::path operator/(const fs::path &name) const { return path_ / name; }

private:
  fs::path path_;
};

} // namespace cushrink
