#include "cushrink/investigation/head_start.h"

#include "cushrink/system/log.h"
#include "cushrink/system/machine.h"

#include <llvm/ADT/ScopeExit.h>

namespace cushrink {
namespace {

/// The limits under which the shorter compile is taken to hang, and past which it is given up.
Conditions impatient(Conditions conditions) {
  // The last check takes the whole limit again, so all that comes before it must take little of that.
  constexpr double shareOfTime = 40, leastSeconds = 1, bytesPerSecond = 500'000;
  // Both compiles may be running away.
  constexpr std::uint64_t shareOfMemory = 4;
  conditions.suspicion = {std::max(conditions.limits.seconds / shareOfTime, leastSeconds), bytesPerSecond};
  conditions.limits.bytes = std::min(conditions.limits.bytes, allowanceOfThisProcess().bytes / shareOfMemory);
  return conditions;
}

} // namespace

HeadStart::HeadStart(const Task &task, ReductionOptions options, Claim claim, const Compile *first)
    : task_(task), options_(std::move(options)), claim_(std::move(claim)) {
  task_.runner = options_.runner = task.runner.abandonedBy(abandon_.get_token());
  if (first != nullptr) {
    early_.emplace(Compile{first->observation, first->steps, first->failingStep, first->missedRuns});
    investigation_ = claim_(task_, *early_);
    target_ = &investigation_->target();
    compiled_ = true;
  }
  log::hold();
  result_ = std::async(std::launch::async, [this] { return run(); });
}

HeadStart::~HeadStart() { abandon(); }

void HeadStart::abandon() {
  if (const std::scoped_lock lock(mutex_); !confirmed_)
    abandon_.request_stop();
  changed_.notify_all();
  if (result_.valid())
    result_.wait();
  log::release();
}

std::optional<Reduction> HeadStart::run() {
  if (!early_) {
    const llvm::scope_exit tell([&] {
      const std::scoped_lock lock(mutex_);
      compiled_ = true;
      changed_.notify_all();
    });
    early_ = compileTowards({}, task_.command, impatient(task_.conditions), task_.runner);
    if (!early_ || !early_->observation.failure || early_->observation.failure->kind == Kind::OutOfMemory)
      return std::nullopt;
    investigation_ = claim_(task_, *early_);
    const std::scoped_lock lock(mutex_);
    target_ = &investigation_->target();
  }
  ReductionOptions gated = options_;
  gated.improved = [this](const Source &source, const Command &command) {
    if (const std::scoped_lock lock(mutex_); confirmed_)
      options_.improved(source, command);
    else
      best_.emplace(source, command);
  };
  gated.stopping = [this] {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return confirmed_ || abandon_.stop_requested(); });
    if (!confirmed_)
      throw Abandoned();
  };
  return reduce(*target_, gated);
}

bool HeadStart::hasCrashed() {
  const std::scoped_lock lock(mutex_);
  return target_ != nullptr && target_->bug->failure().kind == Kind::Crash;
}

bool HeadStart::isOn(const std::optional<Failure> &failure) {
  std::unique_lock lock(mutex_);
  // It is then about to fail too, and will have found the suspect.
  if (failure && failure->isInCodeGeneration())
    changed_.wait(lock, [&] { return compiled_; });
  return failure && target_ && target_->bug->likenessOf(*failure) >= Likeness::Perhaps &&
         target_->bug->failure().architecture == failure->architecture;
}

bool HeadStart::confirm(const std::optional<Failure> &failure) {
  const bool holds = isOn(failure);
  if (holds)
    heldLog_ = log::release();
  else
    abandon();
  return holds;
}

Reduction HeadStart::finish() {
  heldLog_();
  {
    const std::scoped_lock lock(mutex_);

    if (best_)
      options_.improved(best_->first, best_->second);
    confirmed_ = true;
    changed_.notify_all();
  }
  return *result_.get();
}

} // namespace cushrink
