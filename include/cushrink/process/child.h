#pragma once

#include "cushrink/process/run.h"

#include <sys/resource.h>

namespace cushrink {

/// A process that cushrink has started, in a session of its own. However cushrink ends, neither it nor what
/// it starts lives on, unless that has made itself a daemon.
class Child {
public:
  /// The descriptor on which a child finds its `channel`.
  static constexpr int channelNumber = 3;

  /// `output` gets its standard output and error.
  Child(const Invocation &invocation, int output, const Descriptor &channel = Descriptor());
  /// One that a checkpoint has made.
  explicit Child(pid_t id);
  Child(const Child &) = delete;
  Child &operator=(const Child &) = delete;
  ~Child() { finish(); }

  pid_t id() const { return id_; }
  bool hasEnded() const;

  struct End {
    int waitStatus = 0;
    rusage usage = {};
    /// Of the descendant that had had the most, if it was killed.
    double cpuSeconds = 0;
  };
  /// Kills what is left, and reaps it.
  End finish();

private:
  pid_t id_ = 0;
};

/// A crash of ours or of a compiler that we run leaves no core file. A watched command gets the limit back.
void allowCoreDumps(bool allowed);

} // namespace cushrink
