#include "cushrink/search/regulate.h"

namespace cushrink {

void regulate(const Offer &offer, Repairer &repairer, const Runner &runner, Finding &finding) {
  const std::size_t before = repairer.tests();
  const Reached start = Reached::startOf(offer);
  const auto attempt = [&](std::size_t index, const Runner &own) {
    Selection selection;
    selection.edits.add(offer.candidates[index].edits);
    return repairer.attempt(offer, start, std::move(selection), own);
  };
  std::vector<Attempt> away(offer.candidates.size() / 2);
  const auto found = runner.first(away.size(), [&](std::size_t pair, const Runner &own) {
    return attempt(2 * pair, own).result == Attempt::Result::Rejected &&
           (away[pair] = attempt(2 * pair + 1, own)).result == Attempt::Result::Accepted;
  });
  if (const Reached *reached = found ? &away[*found].reached : nullptr; reached != nullptr && reached->answer)
    finding = {reached->finished, *reached->answer, reached->size.first};
  finding.tests = repairer.tests() - before;
}

} // namespace cushrink
