#include "cushrink/system/parallel.h"

#include <llvm/Support/ThreadPool.h>

#include <atomic>
#include <exception>
#include <mutex>

namespace cushrink {

std::optional<std::size_t> firstIndex(std::size_t count, unsigned threads,
                                      llvm::function_ref<bool(std::size_t)> accepts) {
  std::mutex mutex;
  std::atomic<std::size_t> end = count;
  std::exception_ptr thrown;
  const auto attempt = [&](std::size_t index) {
    try {
      if (index >= end || !accepts(index))
        return;
      const std::scoped_lock lock(mutex);
      end = std::min(end.load(), index);
    } catch (...) {
      // LLVM is built without exceptions, so none may leave the task.
      const std::scoped_lock lock(mutex);
      thrown = thrown ? thrown : std::current_exception();
      end = 0;
    }
  };
  llvm::StdThreadPool pool(llvm::hardware_concurrency(threads));
  for (std::size_t index = 0; index < count; ++index) {
    if (threads > 1 && count > 1)
      pool.async(attempt, index);
    else
      attempt(index);
  }
  pool.wait();
  if (thrown)
    std::rethrow_exception(thrown);
  return end < count ? std::optional(end.load()) : std::nullopt;
}

} // namespace cushrink
