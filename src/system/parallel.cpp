#include "cushrink/system/parallel.h"

#include <atomic>
#include <exception>
#include <mutex>
#include <thread>
#include <vector>

namespace cushrink {

std::optional<std::size_t> firstIndex(std::size_t count, unsigned jobs,
                                      llvm::function_ref<bool(std::size_t)> accepts) {
  std::atomic<std::size_t> next = 0;
  std::atomic<std::size_t> end = count;
  std::mutex mutex;
  std::exception_ptr thrown;
  const auto drain = [&] {
    try {
      for (std::size_t index = next++; index < end; index = next++) {
        if (!accepts(index))
          continue;
        const std::scoped_lock lock(mutex);
        end = std::min(end.load(), index);
      }
    } catch (...) {
      const std::scoped_lock lock(mutex);
      thrown = thrown ? thrown : std::current_exception();
      end = 0;
    }
  };
  {
    std::vector<std::jthread> threads;
    for (std::size_t extra = 1; extra < std::min<std::size_t>(jobs, count); ++extra)
      threads.emplace_back(drain);
    drain();
  }
  if (thrown)
    std::rethrow_exception(thrown);
  return end < count ? std::optional(end.load()) : std::nullopt;
}

void forEachIndex(std::size_t count, unsigned jobs, llvm::function_ref<void(std::size_t)> work) {
  firstIndex(count, jobs, [&](std::size_t index) {
    work(index);
    return false;
  });
}

} // namespace cushrink
