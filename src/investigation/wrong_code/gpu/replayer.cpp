#include "cushrink/investigation/wrong_code/gpu/replayer.h"

#include <llvm/ADT/ScopeExit.h>

namespace cushrink {

ReplayRequest Replayer::requestFor(const Module &module, const std::string &kernel,
                                   const Launch &launch) const {
  Words symbols;
  for (const Region &region : launch.regions)
    symbols.push_back(module.variables.contains(region.name) ? module.variables.at(region.name) : "");
  return {.file = module.cubin,
          .optimises = module.optimises,
          .kernel = kernel,
          .symbols = symbols,
          .launch = launch,
          .seconds = seconds};
}

Replayed Replayer::serve(const ReplayRequest &request) {
  // Each new child has another layout.
  constexpr int mostTurns = 6;
  Replayed replayed = askAChild(request);
  for (int turn = 1; replayed.clashes && turn < mostTurns; ++turn)
    replayed = askAChild(request);
  return replayed;
}

Replayed Replayer::askAChild(const ReplayRequest &request) {
  // Each context holds several hundred megabytes of the GPU's memory.
  constexpr unsigned mostChildren = 4;
  // To make a context, compile PTX and move the memory.
  constexpr double secondsToPrepare = 120;
  const auto start = [&] { return runner_.serve({{"/proc/self/exe", replayFlag}}); };
  std::unique_lock lock(mutex_);
  returned_.wait(lock, [&] { return busy_ < mostChildren; });
  if (idle_.empty())
    idle_.push_back(start());
  std::unique_ptr<Server> child = std::move(idle_.front());
  idle_.pop_front();
  ++busy_;
  lock.unlock();
  const llvm::scope_exit done([&] {
    const std::scoped_lock relock(mutex_);
    --busy_;
    returned_.notify_one();
  });
  std::optional<Replayed> answer = child->ask<Replayed>(request, request.seconds + secondsToPrepare);
  if (const std::scoped_lock relock(mutex_); answer && answer->fate <= Fate::DoesNotStart && !answer->clashes)
    idle_.push_front(std::move(child));
  else
    idle_.push_back(start());
  return std::move(answer).value_or(Replayed());
}

std::optional<Memory> Replayer::run(const Module &module, const std::string &kernel, const Launch &launch) {
  Replayed replayed = serve(requestFor(module, kernel, launch));
  return replayed.fate == Fate::Ends ? std::optional(std::move(replayed.memory)) : std::nullopt;
}

} // namespace cushrink
