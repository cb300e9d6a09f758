#pragma once

#include "cushrink/investigation/investigation.h"
#include "cushrink/reduction/reduction.h"

#include <condition_variable>
#include <future>

namespace cushrink {

/// A reduction that begins while the first compile is still running, from a shorter compile of the device
/// code alone. It counts only if the first compile then fails in the same way, and until then it writes
/// nothing.
class HeadStart {
public:
  /// Gives the investigation of a failed compile.
  using Claim = std::function<std::unique_ptr<Investigation>(const Task &, const Compile &)>;

  /// `resume` of the options is called at once, from another thread. With `first`, it begins from the
  /// first compile itself, whose files must stay, while that is still being weighed.
  HeadStart(const Task &task, ReductionOptions options, Claim claim, const Compile *first = nullptr);
  ~HeadStart();

  /// Whether the shorter compile has crashed, by now.
  bool hasCrashed();
  /// Whether the first compile's failure is the one being reduced.
  bool isOn(const std::optional<Failure> &failure);
  /// Likewise, once that failure is known to be a bug; and if not, ends the reduction.
  bool confirm(const std::optional<Failure> &failure);
  /// These two are for after `confirm` has said yes.
  const Target &target() const { return *target_; }
  Reduction finish();

private:
  std::optional<Reduction> run();
  void abandon();

  std::stop_source abandon_;
  Task task_;
  ReductionOptions options_;
  Claim claim_;
  std::optional<Compile> early_;
  std::unique_ptr<Investigation> investigation_;
  const Target *target_ = nullptr;

  std::mutex mutex_;
  std::condition_variable changed_;
  bool compiled_ = false;
  bool confirmed_ = false;
  /// What the reduction has had to tell before it was confirmed.
  std::function<void()> heldLog_;

  std::optional<std::pair<Source, Command>> best_;
  std::future<std::optional<Reduction>> result_;
};

} // namespace cushrink
