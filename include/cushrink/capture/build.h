#pragma once

#include "cushrink/capture/session.h"
#include "cushrink/records/record.h"

namespace cushrink {

/// What a command that uses compilers did under watch.
struct WatchedRun {
  Outcome outcome;
  /// The compiler failures, the first first. Their files last as long as `folder`.
  std::vector<Record> records;
  bool sawCompile = false;
  /// Whether a compile has ended in an ordinary error.
  bool sawError = false;
  /// Each failure that could not be recorded, in a sentence.
  Words unexamined;
  /// The programs and libraries that it loaded which are large enough to hide a compiler.
  std::vector<fs::path> largeModules;
  std::shared_ptr<ScratchFolder> folder = std::make_shared<ScratchFolder>();
};

/// Runs the command as it is, in the current folder, with our input and terminal. With `echoes`, its output
/// is passed on as progress.
WatchedRun watchCommand(const Words &words, const Conditions &conditions, bool echoes, const Runner &runner);

/// Runs the invocation's words with its environment in the same way, under a session of the caller's.
/// `attend` is called now and then, with the seconds since its last call.
Outcome runUnderWatch(const Invocation &invocation, const Session &session, bool echoes, const Runner &runner,
                      const std::function<void(double)> &attend);

/// For a script that stands under a compiler's name: the call that it makes of a real compiler, if any.
std::optional<Command> callBehindScript(const Command &command, const Runner &runner);

} // namespace cushrink
