#pragma once

#include "cushrink/process/run.h"
#include "cushrink/process/stop.h"

#include <llvm/ADT/STLFunctionalExtras.h>

#include <stop_token>

namespace cushrink {

class Server;

/// What a job's processes have used.
struct Spending {
  Usage compiler;
  Usage parser;
  Usage own;
};

/// Ends work that was begun on a guess, when the guess turns out wrong.
struct Abandoned : std::exception {
  const char *what() const noexcept override { return "abandoned"; }
};

/// How a piece of work runs processes: in its job's pool of slots, until the job is asked to stop or this
/// piece is cancelled. Copies share the job.
class Runner {
public:
  /// `sharedSlots` is as for `Slots`.
  explicit Runner(unsigned jobs = 1, const fs::path &sharedSlots = {});

  unsigned jobs() const;
  StopRequest &stop() const;
  Spending spending() const;

  /// A compile or a parse. Throws `Stopped` if the job is asked to stop.
  Outcome run(const Invocation &invocation) const;
  /// Likewise for what takes no slot: an installer, another cushrink.
  Outcome runAside(const Invocation &invocation) const;

  /// A child that stays, and takes no slot.
  std::unique_ptr<Server> serve(const Invocation &invocation) const;
  /// Waits until `isOver`, which is asked ten times a second.
  void waitUntil(llvm::function_ref<bool()> isOver) const;

  /// A runner whose runs also end as `Ending::Cancelled` once the token says so.
  Runner cancelledBy(std::stop_token token) const;
  bool isCancelled() const;
  /// A runner that throws `Abandoned` once the token says so.
  Runner abandonedBy(const std::stop_token &token) const;

  /// Calls `work(0)` to `work(count - 1)` side by side.
  void forEach(std::size_t count, llvm::function_ref<void(std::size_t)> work) const;
  /// The lowest index that `accepts`. Each call has a runner of its own, cancelled when a lower one has.
  std::optional<std::size_t> first(std::size_t count,
                                   llvm::function_ref<bool(std::size_t, const Runner &)> accepts) const;

private:
  struct Job;
  std::shared_ptr<Job> job_;
  std::vector<std::stop_token> cancels_;
  std::stop_token abandon_;
};

} // namespace cushrink
