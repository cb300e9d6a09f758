#include "cushrink/reduce/search.h"

#include "cushrink/process/stop.h"
#include "cushrink/reduce/cursor.h"
#include "cushrink/system/log.h"
#include "cushrink/system/parallel.h"

#include <condition_variable>
#include <deque>

namespace cushrink {
namespace {

/// Tokens first; with as many tokens, fewer characters is smaller.
using Size = std::pair<std::size_t, std::size_t>;

Size sizeOf(const std::string &text) {
  return {countTokens(text), text.size() - llvm::count_if(text, llvm::isSpace)};
}

/// A text that the search has reached.
struct Reached {
  Selection selection;
  /// With the dead code.
  EditSet effective;
  Edits finished;
  Size size;
  std::string digest;
  std::optional<Answer> answer;
};

struct Trial {
  std::shared_ptr<const Reached> from;
  Cursor cursor;
  std::vector<std::size_t> group;
  std::stop_source cancel;
  bool done = false;
  /// Null if the group was rejected.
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
      added += countTokens(edit.text);
  }
  return removed > added ? removed - added : 1;
}

} // namespace

class Search::Run {
public:
  Run(Search &search, const Offer &offer, Finding &finding, const std::function<void()> &tested)
      : search_(search), offer_(offer), finding_(finding), tested_(tested),
        start_(sizeOf(offer.tokens.text())), cursor_(0, 0, 0) {
    for (const auto [index, candidate] : llvm::enumerate(offer.candidates))
      if (const std::size_t gain = gainOf(candidate, offer);
          !candidate.edits.empty() && (offer.bulk || gain >= offer.threshold))
        order_.emplace_back(index, gain);
    if (!offer.ordered)
      llvm::stable_sort(order_, [](const auto &a, const auto &b) { return a.second > b.second; });
    cursor_ = Cursor(order_.size(), offer.bulk ? order_.size() : 1, offer.threshold);
    reached_ = std::make_shared<Reached>(Reached{.size = start_, .digest = digestOf(offer.tokens.text())});
    finding.tokens = start_.first;
  }

  bool isEmpty() const { return order_.empty(); }

  void work() {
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
        auto reached = attempt(*trial);
        lock.lock();
        settle(*trial, std::move(reached));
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

private:
  std::shared_ptr<Trial> nextTrial() {
    // With most of the text gone, a new parse gives better candidates and a tighter graph for little.
    constexpr std::size_t worthReparsing = 1000;
    if (offer_.slicer != nullptr && start_.first > worthReparsing && reached_->size.first < start_.first / 2)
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

  void dropTrialsAfter(const Trial *last) {
    for (; !pending_.empty() && pending_.back().get() != last; pending_.pop_back())
      pending_.back()->cancel.request_stop();
  }

  void settle(Trial &trial, std::shared_ptr<const Reached> reached) {
    if (trial.cancel.stop_requested())
      return;
    trial.done = true;
    trial.reached = std::move(reached);
    if (trial.reached) {
      dropTrialsAfter(&trial);
      reached_ = trial.reached;
      cursor_ = trial.cursor;
      cursor_.accept();
    }
    for (; !pending_.empty() && pending_.front()->done; pending_.pop_front()) {
      const Trial &first = *pending_.front();
      if (first.reached && first.reached->answer) {
        finding_.edits = first.reached->finished;
        finding_.answer = *first.reached->answer;
        finding_.tokens = first.reached->size.first;
      } else if (!first.reached && first.group.size() == 1) {
        finding_.refused.push_back(order_[first.group.front()].first);
      }
    }
    tested_();
  }

  /// Works out the text that the selection leads to.
  std::string realise(Reached &reached) const {
    reached.effective =
        offer_.slicer != nullptr ? offer_.slicer->withDeadCode(reached.selection) : reached.selection.edits;
    reached.finished = reached.effective.finish(offer_.tokens.text());
    std::string text = applyEdits(offer_.tokens.text(), reached.finished);
    reached.digest = digestOf(text);
    return text;
  }

  bool isProgress(Size next, const Trial &trial) const {
    constexpr std::size_t growthAllowed = 60;
    return next < trial.from->size ||
           (offer_.mayGrow && next.first <= start_.first + start_.first / 4 + growthAllowed);
  }

  /// Puts back what the compiler missed. False if that changes nothing.
  bool repair(const Lacks &lacks, Reached &reached, std::string &text) const {
    constexpr int repairsThatLookFurther = 4;
    for (const Words *names : {&lacks.named, &lacks.nearby}) {
      bool added = false;
      for (const std::string &name : *names)
        added = (offer_.slicer->knows(name) && reached.selection.demanded.insert(name).second) || added;
      if (const std::string before = reached.digest;
          added && (text = realise(reached), reached.digest != before))
        return true;
      if (offer_.repairs < repairsThatLookFurther)
        break;
    }
    return false;
  }

  std::shared_ptr<const Reached> attempt(const Trial &trial) {
    throwIfStopped();
    auto reached =
        std::make_shared<Reached>(Reached{.selection = trial.from->selection, .answer = trial.from->answer});
    bool added = false;
    for (const std::size_t at : trial.group) {
      const Candidate &candidate = offer_.candidates[order_[at].first];
      if (!reached->selection.edits.add(candidate.edits))
        continue;
      added = true;
      llvm::append_range(reached->selection.roots, candidate.roots);
    }
    if (!added)
      return nullptr;
    std::string text = realise(*reached);
    reached->size = trial.from->size;
    // Two roots can hold the same code, so that letting go of the first changes nothing yet.
    if (reached->digest == trial.from->digest)
      return reached->selection.roots.empty() ? reached : nullptr;
    for (int repairs = 0;; ++repairs) {
      reached->size = sizeOf(text);
      if (!isProgress(reached->size, trial))
        return nullptr;
      const std::optional<Lacks> lacks = ask(text, *reached, trial.cancel.get_token());
      if (!lacks)
        return reached;
      if (offer_.slicer == nullptr || repairs == offer_.repairs || !repair(*lacks, *reached, text))
        return nullptr;
    }
  }

  /// Empty if the text fails in the same way.
  std::optional<Lacks> ask(const std::string &text, Reached &reached, const std::stop_token &cancel) {
    {
      const std::scoped_lock lock(search_.mutex_);
      if (const auto known = search_.rejected_.find(reached.digest); known != search_.rejected_.end())
        return known->second;
    }
    Answer answer = insist(search_.oracle_, text, cancel);
    if (cancel.stop_requested())
      return Lacks();
    ++search_.tests_;
    if (answer.verdict == Verdict::Same) {
      reached.answer = std::move(answer);
      return std::nullopt;
    }
    Lacks lacks = lacksOf(text, answer.output);
    if (offer_.repairs > 1)
      log::detail("    a slice of {} {}", counted(reached.size.first, "token"),
                  lacks.complaint.empty() ? "does not fail" : "is rejected: " + lacks.complaint);
    const std::scoped_lock lock(search_.mutex_);
    return search_.rejected_[reached.digest] = std::move(lacks);
  }

  Search &search_;
  const Offer &offer_;
  Finding &finding_;
  const std::function<void()> &tested_;
  const Size start_;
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

void Search::run(const Offer &offer, Finding &finding, const std::function<void()> &tested) {
  Run run(*this, offer, finding, tested);
  if (!run.isEmpty())
    forEachIndex(jobs_, jobs_, [&](std::size_t) { run.work(); });
}

} // namespace cushrink
