#include "cushrink/process/runner.h"

#include "cushrink/process/checkpoints.h"
#include "cushrink/process/server.h"
#include "cushrink/process/slots.h"
#include "cushrink/system/machine.h"
#include "cushrink/system/parallel.h"

#include <thread>

namespace cushrink {

struct Runner::Job {
  // A quarter of the memory is left for cushrink itself and for the rest of the machine.
  Job(unsigned jobs, const fs::path &shared) : slots(jobs, allowanceOfThisProcess().bytes / 4 * 3, shared) {}

  Slots slots;
  Checkpoints checkpoints;
  StopRequest stop;
  std::mutex mutex;
  Spending spending;
};

Runner::Runner(unsigned jobs, const fs::path &sharedSlots) : job_(std::make_shared<Job>(jobs, sharedSlots)) {}

unsigned Runner::jobs() const { return job_->slots.count(); }

StopRequest &Runner::stop() const { return job_->stop; }

Spending Runner::spending() const {
  const std::scoped_lock lock(job_->mutex);
  return {job_->spending.compiler, job_->spending.parser, usageOfThisProcess()};
}

Outcome Runner::run(const Invocation &invocation) const {
  const Slots::Lease lease = job_->slots.take(invocation.limits.bytes, [&] {
    stop().throwIfMade();
    return isCancelled();
  });
  Outcome outcome = runAside(invocation);
  if (outcome.ending != Ending::Cancelled)
    job_->slots.notePeak(outcome.peakBytes);
  const std::scoped_lock lock(job_->mutex);
  Usage &total = invocation.account == Account::Parser ? job_->spending.parser : job_->spending.compiler;
  total = {total.cpuSeconds + outcome.cpuSeconds, std::max(total.peakBytes, outcome.peakBytes)};
  return outcome;
}

Outcome Runner::runAside(const Invocation &invocation) const {
  Outcome outcome = cushrink::run(invocation, &stop(), cancels_, &job_->checkpoints);
  if (abandon_.stop_requested())
    throw Abandoned();
  return outcome;
}

std::unique_ptr<Server> Runner::serve(const Invocation &invocation) const {
  return std::make_unique<Server>(invocation, stop());
}

void Runner::waitUntil(llvm::function_ref<bool()> isOver) const {
  for (; !isOver(); stop().throwIfMade())
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
}

Runner Runner::abandonedBy(const std::stop_token &token) const {
  Runner narrower = cancelledBy(token);
  narrower.abandon_ = token;
  return narrower;
}

Runner Runner::cancelledBy(std::stop_token token) const {
  Runner narrower = *this;
  narrower.cancels_.push_back(std::move(token));
  return narrower;
}

bool Runner::isCancelled() const {
  return llvm::any_of(cancels_, std::mem_fn(&std::stop_token::stop_requested));
}

void Runner::forEach(std::size_t count, llvm::function_ref<void(std::size_t)> work) const {
  firstIndex(count, jobs(), [&](std::size_t index) {
    work(index);
    return false;
  });
}

std::optional<std::size_t>
Runner::first(std::size_t count, llvm::function_ref<bool(std::size_t, const Runner &)> accepts) const {
  std::vector<std::stop_source> cancels(count);
  return firstIndex(count, jobs(), [&](std::size_t index) {
    const Runner own = cancelledBy(cancels[index].get_token());
    if (!accepts(index, own) || cancels[index].stop_requested())
      return false;
    for (std::stop_source &later : llvm::drop_begin(cancels, index + 1))
      later.request_stop();
    return true;
  });
}

} // namespace cushrink
