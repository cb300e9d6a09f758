#include "cushrink/investigation/wrong_code/gpu/replayer.h"

#include <llvm/ADT/ScopeExit.h>

#include <csignal>
#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

namespace cushrink {

std::optional<Memory> Replayer::run(const Module &module, const std::string &kernel, const Launch &launch) {
  Words symbols;
  for (const Region &region : launch.regions)
    symbols.push_back(module.variables.contains(region.name) ? module.variables.at(region.name) : "");
  // Each context holds several hundred megabytes of the GPU's memory.
  constexpr unsigned mostChildren = 4;
  std::unique_lock lock(mutex_);
  returned_.wait(lock, [&] { return busy_ < mostChildren; });
  std::unique_ptr<Server> child =
      idle_.empty() ? runner_.serve({{"/proc/self/exe", replayFlag}}) : std::move(idle_.back());
  std::erase(idle_, nullptr);
  ++busy_;
  lock.unlock();
  const llvm::scope_exit done([&] {
    const std::scoped_lock relock(mutex_);
    --busy_;
    returned_.notify_one();
  });
  const auto answer =
      child->ask<std::optional<Memory>>(ReplayRequest{module.cubin, kernel, symbols, launch}, seconds);
  if (const std::scoped_lock relock(mutex_); answer)
    idle_.push_back(std::move(child));
  return answer.value_or(std::nullopt);
}

} // namespace cushrink
