#pragma once

#include "cushrink/process/run.h"

#include <deque>
#include <mutex>

namespace cushrink {

/// Compilers that have been paused after the `Opening` of their input. A run with the same command and
/// opening goes on from a copy of one, and so saves the start-up and the reading of the headers. It behaves
/// as it would have from the start, which is how it runs if there is no checkpoint. Safe to use from several
/// threads.
class Checkpoints {
public:
  Checkpoints() = default;
  Checkpoints(const Checkpoints &) = delete;
  Checkpoints &operator=(const Checkpoints &) = delete;
  ~Checkpoints() = default;

  /// Starts the run as a child of this process, in a group of its own. 0 if no checkpoint could.
  pid_t resume(const Invocation &invocation, Descriptor &output);

  /// The same run, made to leave a checkpoint that listens on the child's channel.
  static Invocation pausing(Invocation invocation);
  /// Takes over the checkpoint that the run's output names, if it does, and removes that line.
  void keep(const Invocation &invocation, Descriptor channel, std::string &output);

private:
  struct Paused;
  std::mutex mutex_;
  /// The last one used comes first.
  std::deque<std::shared_ptr<const Paused>> paused_;
};

} // namespace cushrink
