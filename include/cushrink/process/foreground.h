#pragma once

#include "cushrink/process/run.h"

#include <sys/types.h>

namespace cushrink {

/// Runs `work` in a child that shares our terminal and gets the signals meant for us. Returns its wait
/// status, or -1 if there can be no child. `watch` is called now and then meanwhile, with the seconds since
/// its last call.
int inForeground(llvm::function_ref<int()> work,
                 const std::function<void(pid_t child, double waited)> &watch = {});

/// Replaces this process. Returns only if the program cannot be run, with a shell's status for that.
int become(const std::string &program, Words words);

/// The status that a shell would give for a wait status.
int shellStatusOf(int waitStatus);
/// Ends this process by the signal in a wait status, or else returns the exit status in it.
int endLike(int waitStatus);

} // namespace cushrink
