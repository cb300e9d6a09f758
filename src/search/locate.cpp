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
    std::vector<Group> parts(std::min(partsOfAGroup, group.size()));
    for (const auto [at, candidate] : llvm::enumerate(group))
      parts[at * parts.size() / group.size()].push_back(candidate);

    std::vector<Attempt> attempts(parts.size());
    const auto failing = runner_.first(parts.size(), [&](std::size_t at, const Runner &own) {
      attempts[at] =
          repairer_.attempt(offer_, start_, select(parts[at], repaired), own, /*mustShrink=*/false);
      return attempts[at].result == Attempt::Result::Accepted;
    });
    if (failing) {
      keepIfSmaller(attempts[*failing].reached);
      lookInto(parts[*failing], attempts[*failing].reached.selection);
      return true;
    }
    for (const auto &[part, attempt] : llvm::zip(parts, attempts))
      if (attempt.result == Attempt::Result::Broken && part.size() > 1 &&
          brokenGroups_++ < mostBrokenGroups && lookInto(part, attempt.reached.selection))
        return true;
    return false;
  }

private:
  Selection select(const Group &group, const Selection &repaired) const {
    Selection selection{.margin = repaired.margin};
    Edit probes = insert(offer_.candidates[group.front()].edits.front().span.begin, "\n");
    for (const std::size_t index : group) {
      probes.text += StringRef(offer_.candidates[index].edits.front().text).ltrim();
      llvm::append_range(selection.roots, offer_.candidates[index].roots);
    }
    selection.edits.impose(probes);
    return selection;
  }

  bool lookInto(Group group, const Selection &repaired) {
    const std::vector<StringRef> kept = linesOf(repaired.edits.edits().begin()->second.text);
    const std::size_t before = group.size();
    llvm::erase_if(group, [&](std::size_t index) {
      return !llvm::is_contained(kept, StringRef(offer_.candidates[index].edits.front().text).trim());
    });
    return before > 1 && narrow(group, repaired);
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
