#pragma once

#include "cushrink/process/run.h"

#include <sys/types.h>

namespace cushrink {

/// What is done while a child has the foreground.
struct Attendance {
  /// Called now and then, with the seconds since its last call.
  std::function<void(pid_t child, double waited)> watch;
  /// If set, it gets the child's standard output and error, which are otherwise ours.
  std::function<void(StringRef)> output;
  /// The child is to take that output for a terminal.
  bool outputIsTerminal = false;
  /// Made by a signal that asks to stop. Once it is made, the child has a second to end before it is killed.
  StopRequest *stop = nullptr;
};

/// Runs `work` in a child that shares our input and terminal, and gets once each signal that is meant for us.
/// Returns its wait status, or -1 if there can be no child. There must be no other thread.
int inForeground(llvm::function_ref<int()> work, const Attendance &attendance = {});

/// Replaces this process. Returns only if the program cannot be run, with a shell's status for that.
int become(const std::string &program, Words words);

/// The status that a shell would give for a wait status.
int shellStatusOf(int waitStatus);
/// Whether a shell's status says that someone has asked the program to stop.
bool wasInterrupted(int shellStatus);
/// Ends this process by the signal in a wait status, or else returns the exit status in it.
int endLike(int waitStatus);

} // namespace cushrink
