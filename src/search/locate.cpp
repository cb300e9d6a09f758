#include "cushrink/search/locate.h"

#include <numeric>

namespace cushrink {
namespace {

using Group = std::vector<std::size_t>;

/// Fixed, so that the result is the same for any number of jobs.
constexpr std::size_t partsOfAGroup = 4;
/// An error or another failure can hide the one wanted, so a broken group is looked into too, but only so
/// many.
constexpr int mostBrokenGroups = 8;

class Locator {
public:
  Locator(const Offer &offer, Repairer &repairer, const Runner &runner, Finding &finding)
      : offer_(offer), repairer_(repairer), runner_(runner), finding_(finding),
        start_(Reached::startOf(offer)) {
    finding.tokens = start_.size.first;
  }

  /// Whether some part of the group shows the failure. `repaired` holds what the whole group needed.
  bool narrow(const Group &group, const Selection &repaired) {
    return descend(
        tryParts(group, repaired, runner_, /*looksAhead=*/runner_.jobs() >= partsOfAGroup * partsOfAGroup));
  }

private:
  /// The tests of one group's parts.
  struct Level {
    Group group;
    Selection::Margin margin = Selection::None;
    std::vector<Group> parts;
    std::vector<Attempt> attempts;
    std::optional<std::size_t> failing;
    /// For each part, its own level, tested beside it on the guess that it needs no repair.
    std::vector<Level> ahead;
  };

  Level tryParts(const Group &group, const Selection &repaired, const Runner &runner, bool looksAhead) const {
    const std::size_t count = std::min(partsOfAGroup, group.size());
    Level level{group, repaired.margin,          std::vector<Group>(count), std::vector<Attempt>(count),
                {},    std::vector<Level>(count)};
    for (const auto [at, candidate] : llvm::enumerate(group))
      level.parts[at * count / group.size()].push_back(candidate);
    level.failing = runner.first(count, [&](std::size_t at, const Runner &own) {
      const Group &part = level.parts[at];
      Attempt &attempt = level.attempts[at];
      std::stop_source useless;
      own.forEach(looksAhead && part.size() > 1 ? 2 : 1, [&](std::size_t job) {
        if (job == 1) {
          level.ahead[at] =
              tryParts(part, repaired, own.cancelledBy(useless.get_token()), /*looksAhead=*/false);
          return;
        }
        attempt = repairer_.attempt(offer_, start_, select(part, repaired), own, /*mustShrink=*/false);
        if (attempt.result == Attempt::Result::Rejected)
          useless.request_stop();
      });
      return attempt.result == Attempt::Result::Accepted;
    });
    return level;
  }

  bool descend(const Level &level) {
    if (level.failing) {
      keepIfSmaller(level.attempts[*level.failing].reached);
      lookInto(level, *level.failing);
      return true;
    }
    for (const auto [at, attempt] : llvm::enumerate(level.attempts))
      if (attempt.result == Attempt::Result::Broken && level.parts[at].size() > 1 &&
          brokenGroups_++ < mostBrokenGroups && lookInto(level, at))
        return true;
    return false;
  }

  Selection select(const Group &group, const Selection &repaired) const {
    Selection selection{.margin = repaired.margin};
    Edit probes = insert(offer_.candidates[group.front()].edits.front().span.begin, "\n");
    for (const std::size_t index : group) {
      probes.text += StringRef(offer_.candidates[index].edits.front().text).ltrim();
      llvm::append_range(selection.roots, offer_.candidates[index].roots);
      for (const Edit &edit : llvm::drop_begin(offer_.candidates[index].edits))
        selection.edits.impose(edit);
    }
    selection.edits.impose(probes);
    return selection;
  }

  bool lookInto(const Level &level, std::size_t part) {
    Group group = level.parts[part];
    const Selection &repaired = level.attempts[part].reached.selection;
    const std::vector<StringRef> kept = linesOf(repaired.edits.edits().rbegin()->second.text);
    const std::size_t before = group.size();
    llvm::erase_if(group, [&](std::size_t index) {
      return !llvm::is_contained(kept, StringRef(offer_.candidates[index].edits.front().text).trim());
    });
    const Level &ahead = level.ahead[part];
    return before > 1 && (ahead.group == group && ahead.margin == repaired.margin ? descend(ahead)
                                                                                  : narrow(group, repaired));
  }

  void keepIfSmaller(const Reached &reached) {
    if (reached.size.first >= finding_.tokens || !reached.answer)
      return;
    finding_.edits = reached.finished;
    finding_.answer = *reached.answer;
    finding_.tokens = reached.size.first;
  }

  const Offer &offer_;
  Repairer &repairer_;
  const Runner &runner_;
  Finding &finding_;
  const Reached start_;
  int brokenGroups_ = 0;
};

} // namespace

void locate(const Offer &offer, Repairer &repairer, const Runner &runner, Finding &finding) {
  if (offer.candidates.empty())
    return;
  Group all(offer.candidates.size());
  std::iota(all.begin(), all.end(), 0);
  const std::size_t before = repairer.tests();
  Locator(offer, repairer, runner, finding).narrow(all, {});
  finding.tests = repairer.tests() - before;
  finding.refused = all;
}

} // namespace cushrink
