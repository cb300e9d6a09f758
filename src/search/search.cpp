#include "cushrink/search/search.h"

#include "cushrink/search/lane.h"

#include <condition_variable>

namespace cushrink {
namespace {

/// Gives each free core the first turn of the first lane that has one.
class Search {
public:
  Search(const std::function<Prospect *()> &next, Repairer &repairer, const std::function<void()> &tested)
      : next_(next), repairer_(repairer), tested_(tested) {}

  void work(const Runner &runner) {
    std::unique_lock lock(mutex_);
    try {
      while (!failed_ && takeTurn(lock, runner)) {
      }
    } catch (...) {
      if (!lock)
        lock.lock();
      failed_ = true;
      llvm::for_each(lanes_, std::mem_fn(&Lane::cancel));
      changed_.notify_all();
      throw;
    }
  }

private:
  /// False once there is nothing left to do.
  bool takeTurn(std::unique_lock<std::mutex> &lock, const Runner &runner) {
    const auto [lane, turn] = nextTurn();
    if (!turn) {
      const bool waits = llvm::any_of(lanes_, std::mem_fn(&Lane::isWaiting));
      if (waits)
        changed_.wait(lock);
      return waits;
    }
    lock.unlock();
    Attempt attempted = lane->attempt(*turn, repairer_, runner);
    lock.lock();
    lane->settle(*turn, std::move(attempted));
    if (const auto winner = llvm::find_if(lanes_, std::mem_fn(&Lane::wins)); winner != lanes_.end())
      std::for_each(winner + 1, lanes_.end(), std::mem_fn(&Lane::cancel));
    tested_();
    changed_.notify_all();
    return true;
  }

  std::pair<Lane *, std::shared_ptr<Lane::Turn>> nextTurn() {
    for (std::size_t at = 0; at < lanes_.size() || openLane(); ++at) {
      if (auto turn = lanes_[at].nextTurn())
        return {&lanes_[at], std::move(turn)};
      if (lanes_[at].wins())
        break;
    }
    return {};
  }

  bool openLane() {
    Prospect *prospect = exhausted_ ? nullptr : next_();
    exhausted_ = prospect == nullptr;
    if (prospect != nullptr)
      lanes_.emplace_back(prospect->offer, prospect->finding);
    return !exhausted_;
  }

  const std::function<Prospect *()> &next_;
  Repairer &repairer_;
  const std::function<void()> &tested_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Lane> lanes_;
  bool exhausted_ = false;
  bool failed_ = false;
};

} // namespace

void search(const std::function<Prospect *()> &next, Repairer &repairer, const Runner &runner,
            const std::function<void()> &tested) {
  Search search(next, repairer, tested);
  runner.forEach(runner.jobs(), [&](std::size_t) { search.work(runner); });
}

Finding search(Offer offer, Repairer &repairer, const Runner &runner) {
  Prospect only{std::move(offer)};
  Prospect *next = &only;
  search([&] { return std::exchange(next, nullptr); }, repairer, runner, [] {});
  return only.finding;
}

} // namespace cushrink
