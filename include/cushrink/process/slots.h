#pragma once

#include "cushrink/system/files.h"

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>

namespace cushrink {

/// The one pool that every compile and parse draws from. A slot is a core and an even share of the memory,
/// and a run takes as many as the memory of recent runs says that it needs.
class Slots {
public:
  /// Gives its slots back when it ends.
  using Lease = std::shared_ptr<void>;

  /// Processes that name the same `sharedFile` have one pool between them. They hold slots as locks on its
  /// bytes, so one that is killed keeps none.
  Slots(unsigned count, std::uint64_t bytes, fs::path sharedFile = {})
      : count_(count), free_(count), bytesEach_(std::max<std::uint64_t>(bytes / count, 1)),
        sharedFile_(std::move(sharedFile)) {}

  unsigned count() const { return count_; }

  /// Waits, in turn, for room for a run that is held to `mostBytes`. Empty if `givesUp` says so meanwhile.
  Lease take(std::uint64_t mostBytes, const std::function<bool()> &givesUp);
  void notePeak(std::uint64_t bytes);

private:
  /// Empty unless that many of the shared slots are free.
  Descriptor lockShared(unsigned wanted) const;

  const unsigned count_;
  unsigned free_;
  const std::uint64_t bytesEach_;
  const fs::path sharedFile_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<const void *> waiting_;
  std::deque<std::uint64_t> recentPeaks_ = {0};
};

} // namespace cushrink
