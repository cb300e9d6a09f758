#pragma once

#include "cushrink/capture/record.h"
#include "cushrink/capture/triage.h"

namespace cushrink {

/// What a command that uses compilers did under watch.
struct WatchedRun {
  Outcome outcome;
  /// The compiler failures, the first first. Their files last as long as this object.
  std::vector<Record> records;
  bool sawCompile = false;
  /// What its output shows, for when a compile was hidden.
  Triage triage;
  ScratchFolder folder;
};

/// Runs the command as it is, in the current folder. With `echoes`, its output is passed on as progress.
WatchedRun watchCommand(const Words &words, const Conditions &conditions, bool echoes, const Runner &runner);

/// Throws if the command has failed and a compiler library is hidden in its program.
void requireVisibleLibraries(const Words &words, const WatchedRun &watched);

/// For a script that stands under a compiler's name: the call that it makes of a real compiler, if any.
std::optional<Command> callBehindScript(const Command &command, const Runner &runner);

} // namespace cushrink
