#pragma once

#include "cushrink/search/cursor.h"
#include "cushrink/search/repairer.h"

#include <deque>

namespace cushrink {

/// The search of one offer. It hands out turns early, each made as if those before it will
/// fail, and throws them away if one does not. All but `attempt` must be called under one lock.
class Lane {
public:
  struct Turn {
    std::shared_ptr<const Reached> from;
    Cursor cursor;
    std::vector<std::size_t> group;
    std::stop_source cancel;
    /// None while it runs.
    std::optional<Attempt::Result> result;
    std::shared_ptr<const Reached> reached;
  };

  Lane(const Offer &offer, Finding &finding);

  /// Null if there is none until another has been settled.
  std::shared_ptr<Turn> nextTurn();
  Attempt attempt(const Turn &turn, Repairer &repairer, const Runner &runner) const;
  void settle(Turn &turn, Attempt attempted);
  void cancel() { dropTurnsAfter(nullptr); }

  bool isWaiting() const { return !pending_.empty(); }
  /// Whether it is sure to end with a finding.
  bool wins() const { return reached_ && reached_->answer; }

private:
  void dropTurnsAfter(const Turn *last);

  const Offer &offer_;
  Finding &finding_;
  /// The candidates worth trying, each with its gain.
  std::vector<std::pair<std::size_t, std::size_t>> order_;
  /// Where the search stands if every pending turn that has no result yet fails.
  Cursor cursor_;
  std::shared_ptr<const Reached> reached_;
  std::size_t startTokens_ = 0;
  std::deque<std::shared_ptr<Turn>> pending_;
};

} // namespace cushrink
