#include "cushrink/search/search.h"

#include "cushrink/search/cursor.h"

#include <condition_variable>
#include <deque>

namespace cushrink {
namespace {

struct Trial {
  std::shared_ptr<const Reached> from;
  Cursor cursor;
  std::vector<std::size_t> group;
  std::stop_source cancel;
  /// None while it runs.
  std::optional<Attempt::Result> result;
  std::shared_ptr<const Reached> reached;
};

std::size_t gainOf(const Candidate &candidate, const Offer &offer) {
  if (!candidate.roots.empty())
    return offer.tokens.size();
  std::size_t removed = 0;
  std::size_t added = 0;
  for (const Edit &edit : candidate.edits) {
    if (edit.kind != EditKind::Release)
      removed += std::max(offer.tokens.within(edit.span).size(), 0);
    if (offer.slicer != nullptr && edit.copiedFrom == noOffset)
      removed += offer.slicer->tokensBehind(edit);
    if (!offer.mayGrow && !edit.text.empty())
      added += offer.tokens.lexer().count(edit.text);
  }
  return removed > added ? removed - added : 1;
}

class Search {
public:
  Search(const Offer &offer, Repairer &repairer, Finding &finding, const std::function<void()> &tested)
      : offer_(offer), repairer_(repairer), finding_(finding), tested_(tested), cursor_(0, 0, 0) {
    for (const auto [index, candidate] : llvm::enumerate(offer.candidates))
      if (const std::size_t gain = gainOf(candidate, offer);
          !candidate.edits.empty() && (offer.bulk || gain >= offer.threshold))
        order_.emplace_back(index, gain);
    if (!offer.ordered)
      llvm::stable_sort(order_, [](const auto &a, const auto &b) { return a.second > b.second; });
    cursor_ = Cursor(order_.size(), offer.bulk ? order_.size() : 1, offer.threshold);
  }

  void run(const Runner &runner) {
    if (order_.empty())
      return;
    reached_ = std::make_shared<Reached>(Reached::startOf(offer_));
    finding_.tokens = startTokens_ = reached_->size.first;
    runner.forEach(runner.jobs(), [&](std::size_t) { work(runner); });
  }

private:
  void work(const Runner &runner) {
    std::unique_lock lock(mutex_);
    while (!failed_) {
      const std::shared_ptr<Trial> trial = nextTrial();
      if (!trial && pending_.empty())
        break;
      if (!trial) {
        changed_.wait(lock);
        continue;
      }
      lock.unlock();
      try {
        Attempt attempted = attempt(*trial, runner.cancelledBy(trial->cancel.get_token()));
        lock.lock();
        settle(*trial, std::move(attempted));
      } catch (...) {
        if (!lock)
          lock.lock();
        failed_ = true;
        dropTrialsAfter(nullptr);
        changed_.notify_all();
        throw;
      }
      changed_.notify_all();
    }
  }

  std::shared_ptr<Trial> nextTrial() {
    // With most of the text gone, a new parse gives better candidates and a tighter graph for little.
    constexpr std::size_t worthReparsing = 1000;
    if (offer_.slicer != nullptr && startTokens_ > worthReparsing && reached_->size.first < startTokens_ / 2)
      return nullptr;
    std::vector<std::size_t> group = cursor_.next([&](std::size_t at) {
      const Candidate &candidate = offer_.candidates[order_[at].first];
      const Span subject = candidate.edits.front().span;
      return reached_->effective.covers(subject) || reached_->selection.edits.covers(subject)
                 ? 0
                 : order_[at].second;
    });
    if (group.empty())
      return nullptr;
    pending_.push_back(std::make_shared<Trial>(Trial{reached_, cursor_, std::move(group)}));
    cursor_.reject();
    return pending_.back();
  }

  Attempt attempt(const Trial &trial, const Runner &runner) const {
    Selection selection = trial.from->selection;
    bool added = false;
    for (const std::size_t at : trial.group) {
      const Candidate &candidate = offer_.candidates[order_[at].first];
      if (!selection.edits.add(candidate.edits))
        continue;
      added = true;
      llvm::append_range(selection.roots, candidate.roots);
    }
    return added ? repairer_.attempt(offer_, *trial.from, std::move(selection), runner)
                 : Attempt{Attempt::Result::Rejected};
  }

  void dropTrialsAfter(const Trial *last) {
    for (; !pending_.empty() && pending_.back().get() != last; pending_.pop_back())
      pending_.back()->cancel.request_stop();
  }

  void settle(Trial &trial, Attempt attempted) {
    if (trial.cancel.stop_requested())
      return;
    trial.result = attempted.result;
    if (attempted.result == Attempt::Result::Accepted) {
      dropTrialsAfter(&trial);
      reached_ = trial.reached = std::make_shared<Reached>(std::move(attempted.reached));
      cursor_ = trial.cursor;
      cursor_.accept();
    }
    for (; !pending_.empty() && pending_.front()->result; pending_.pop_front()) {
      const Trial &first = *pending_.front();
      if (first.reached && first.reached->answer) {
        finding_.edits = first.reached->finished;
        finding_.answer = *first.reached->answer;
        finding_.tokens = first.reached->size.first;
      } else if (!first.reached && first.result != Attempt::Result::Postponed && first.group.size() == 1) {
        finding_.refused.push_back(order_[first.group.front()].first);
      }
    }
    tested_();
  }

  const Offer &offer_;
  Repairer &repairer_;
  Finding &finding_;
  const std::function<void()> &tested_;
  std::size_t startTokens_ = 0;
  /// The candidates worth trying, each with its gain.
  std::vector<std::pair<std::size_t, std::size_t>> order_;

  std::mutex mutex_;
  std::condition_variable changed_;
  /// Where the search stands if every pending trial that has no result yet fails.
  Cursor cursor_;
  std::shared_ptr<const Reached> reached_;
  std::deque<std::shared_ptr<Trial>> pending_;
  bool failed_ = false;
};

} // namespace

void search(const Offer &offer, Repairer &repairer, const Runner &runner, Finding &finding,
            const std::function<void()> &tested) {
  Search(offer, repairer, finding, tested).run(runner);
}

} // namespace cushrink
