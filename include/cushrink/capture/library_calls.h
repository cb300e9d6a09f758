#pragma once

#include "cushrink/capture/session.h"
#include "cushrink/compiler/library/library.h"
#include "cushrink/process/meter.h"

namespace cushrink {

/// Replays the call that a journal ends with, and records it if the library itself fails. A `limit` that has
/// ended the call stands for that replay.
void examineCall(const fs::path &journal, const fs::path &session, const Recording &recording,
                 const Runner &runner, std::optional<Ending> limit = {});

/// The call of NVRTC or Triton that has made a cubin, in a session that keeps PTX.
std::optional<SavedCall> callThatMade(StringRef cubin, const fs::path &session, const Runner &runner);

/// Holds the library calls of a session to the limits, and sees to those that never returned.
class CallWatch {
public:
  CallWatch(const Session &session, const Recording &recording) : session_(session), recording_(recording) {}

  /// Ends the process of each call that has passed a limit.
  void enforceLimits();
  /// Once the command has ended.
  void examineUnfinished(const Runner &runner) const;

private:
  /// A call, from when it was first seen running.
  struct Running {
    Stopwatch age;
    ProcessUsage before;
    std::optional<Ending> ended;
  };

  const Session &session_;
  const Recording &recording_;
  std::map<fs::path, Running> running_;
};

/// The library that is linked into a program or another library, where its calls cannot be seen; empty if
/// there is none.
std::string staticLibraryIn(const fs::path &program);

} // namespace cushrink
