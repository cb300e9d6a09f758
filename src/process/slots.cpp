#include "cushrink/process/slots.h"

#include "cushrink/system/error.h"

#include <llvm/ADT/ScopeExit.h>

#include <fcntl.h>

namespace cushrink {
namespace {

/// Few enough that the pool widens soon after the text has shrunk.
constexpr std::size_t rememberedPeaks = 8;
/// Nothing wakes a waiter when another process frees a slot, or when a stop is asked for.
constexpr std::chrono::milliseconds betweenLooks(4);

} // namespace

Descriptor Slots::lockShared(unsigned wanted) const {
  Descriptor file(open(sharedFile_.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600));
  if (!file)
    throw Error("cannot write {}: {}", sharedFile_, std::generic_category().message(errno));
  for (unsigned slot = 0; slot < count_ && wanted > 0; ++slot) {
    const struct flock byte = {F_WRLCK, SEEK_SET, slot, 1, 0};
    // Some file systems have no locks; only a lock that is held counts as a refusal.
    wanted -= fcntl(file.get(), F_OFD_SETLK, &byte) == 0 || (errno != EAGAIN && errno != EACCES) ? 1 : 0;
  }
  return wanted == 0 ? std::move(file) : Descriptor();
}

Slots::Lease Slots::take(std::uint64_t mostBytes, const std::function<bool()> &givesUp) {
  std::unique_lock lock(mutex_);
  waiting_.push_back(&lock);
  const llvm::scope_exit leave([&] {
    std::erase(waiting_, &lock);
    changed_.notify_all();
  });
  for (; !givesUp(); changed_.wait_for(lock, betweenLooks)) {
    const std::uint64_t bytes = std::min(mostBytes, *llvm::max_element(recentPeaks_));
    const unsigned wanted = std::clamp<std::uint64_t>(llvm::divideCeil(bytes, bytesEach_), 1, count_);
    if (waiting_.front() != &lock || free_ < wanted)
      continue;
    auto shared = std::make_shared<Descriptor>(sharedFile_.empty() ? Descriptor() : lockShared(wanted));
    if (!sharedFile_.empty() && !*shared)
      continue;
    free_ -= wanted;
    return {this, [this, wanted, shared](void *) {
              *shared = Descriptor();
              const std::scoped_lock relock(mutex_);
              free_ += wanted;
              changed_.notify_all();
            }};
  }
  return nullptr;
}

void Slots::notePeak(std::uint64_t bytes) {
  const std::scoped_lock lock(mutex_);
  recentPeaks_.push_back(bytes);
  if (recentPeaks_.size() > rememberedPeaks)
    recentPeaks_.pop_front();
}

} // namespace cushrink
