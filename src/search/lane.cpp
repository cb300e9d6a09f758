#include "cushrink/search/lane.h"

namespace cushrink {
namespace {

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

} // namespace

Lane::Lane(const Offer &offer, Finding &finding) : offer_(offer), finding_(finding), cursor_(0, 0, 0) {
  for (const auto [index, candidate] : llvm::enumerate(offer.candidates))
    if (const std::size_t gain = gainOf(candidate, offer);
        !candidate.edits.empty() && (offer.bulk || gain >= offer.threshold))
      order_.emplace_back(index, gain);
  if (order_.empty())
    return;
  if (!offer.ordered)
    llvm::stable_sort(order_, [](const auto &a, const auto &b) { return a.second > b.second; });
  cursor_ = Cursor(order_.size(), offer.bulk ? order_.size() : 1, offer.threshold);
  reached_ = std::make_shared<Reached>(Reached::startOf(offer));
  finding.tokens = startTokens_ = reached_->size.first;
}

std::shared_ptr<Lane::Turn> Lane::nextTurn() {
  // With most of the text gone, a new parse gives better candidates and a tighter graph for little.
  constexpr std::size_t worthReparsing = 1000;
  if (offer_.slicer != nullptr && startTokens_ > worthReparsing && reached_->size.first < startTokens_ / 2)
    return nullptr;
  std::vector<std::size_t> group = cursor_.next([&](std::size_t at) {
    const Span subject = offer_.candidates[order_[at].first].edits.front().span;
    return reached_->effective.covers(subject) || reached_->selection.edits.covers(subject)
               ? 0
               : order_[at].second;
  });
  if (group.empty())
    return nullptr;
  pending_.push_back(std::make_shared<Turn>(Turn{reached_, cursor_, std::move(group)}));
  cursor_.reject();
  return pending_.back();
}

Attempt Lane::attempt(const Turn &turn, Repairer &repairer, const Runner &runner) const {
  Selection selection = turn.from->selection;
  bool added = false;
  for (const std::size_t at : turn.group) {
    const Candidate &candidate = offer_.candidates[order_[at].first];
    if (!selection.edits.add(candidate.edits))
      continue;
    added = true;
    llvm::append_range(selection.roots, candidate.roots);
  }
  return added ? repairer.attempt(offer_, *turn.from, std::move(selection),
                                  runner.cancelledBy(turn.cancel.get_token()))
               : Attempt{Attempt::Result::Postponed};
}

void Lane::dropTurnsAfter(const Turn *last) {
  for (; !pending_.empty() && pending_.back().get() != last; pending_.pop_back())
    pending_.back()->cancel.request_stop();
}

void Lane::settle(Turn &turn, Attempt attempted) {
  if (turn.cancel.stop_requested())
    return;
  finding_.tests += attempted.tests;
  turn.result = attempted.result;
  if (attempted.result == Attempt::Result::Accepted) {
    dropTurnsAfter(&turn);
    reached_ = turn.reached = std::make_shared<Reached>(std::move(attempted.reached));
    cursor_ = turn.cursor;
    cursor_.accept();
  }
  for (; !pending_.empty() && pending_.front()->result; pending_.pop_front()) {
    const Turn &first = *pending_.front();
    if (first.reached && first.reached->answer) {
      finding_.edits = first.reached->finished;
      finding_.answer = *first.reached->answer;
      finding_.tokens = first.reached->size.first;
    } else if (!first.reached && first.result != Attempt::Result::Postponed && first.group.size() == 1) {
      finding_.refused.push_back(order_[first.group.front()].first);
    }
  }
}

} // namespace cushrink
