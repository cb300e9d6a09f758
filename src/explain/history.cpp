// The sweep in words. It names a release as the first or the last only if the one before it was tried.

#include "cushrink/explain/sweep.h"

#include <llvm/Support/VersionTuple.h>

namespace cushrink {
namespace {

/// Whether no release came out between the two.
bool follows(const Toolkit &later, const Toolkit &earlier, const Sweep &sweep) {
  llvm::VersionTuple a;
  llvm::VersionTuple b;
  if (a.tryParse(earlier.release()) || b.tryParse(later.release()))
    return false;
  if (!sweep.hasMinorReleases)
    return b.getMajor() <= a.getMajor() + 1;
  // CUDA's numbers have these steps; every other release follows the one a tenth below it.
  return (a.getMajor() == b.getMajor() && b.getMinor() <= a.getMinor().value_or(0) + 1) ||
         isOneOf(earlier.release() + " " + later.release(),
                 {"10.2 11.0", "11.8 12.0", "12.6 12.8", "12.9 13.0"});
}

/// The release, or the whole version where the sweep has several of that release.
std::string labelOf(const Cell &cell, const Sweep &sweep) {
  const auto alike = llvm::count_if(
      sweep.toolkits, [&](const Cell &other) { return other.toolkit.release() == cell.toolkit.release(); });
  return alike > 1 && cell.toolkit.label() == cell.toolkit.release() ? cell.toolkit.version
                                                                     : cell.toolkit.label();
}

std::string inWords(llvm::ArrayRef<std::string> items) {
  return formatted("{}{}{}", llvm::join(items.drop_back(), ", "), items.size() > 1 ? " and " : "",
                   items.back());
}

/// "12.0 to 12.2 and 12.4": the toolkits with this result, joined where no release between went untried.
std::string rangesOf(const Sweep &sweep, CellResult result) {
  const std::vector<Cell> &cells = sweep.toolkits;
  Words ranges;
  for (std::size_t at = 0; at < cells.size(); ++at) {
    const std::size_t first = at;
    if (cells[at].result != result)
      continue;
    while (at + 1 < cells.size() && cells[at + 1].result == result &&
           follows(cells[at + 1].toolkit, cells[at].toolkit, sweep))
      ++at;
    ranges.push_back(labelOf(cells[first], sweep) + (at > first ? " to " + labelOf(cells[at], sweep) : ""));
  }
  return ranges.empty() ? "" : inWords(ranges);
}

Words changesIn(const Sweep &sweep) {
  Words changes;
  const Cell *previous = nullptr;
  bool seen = false;
  for (const Cell &cell : sweep.toolkits) {
    if (cell.result == CellResult::OrdinaryError || cell.result == CellResult::Unsupported)
      continue;
    const bool compiled = previous != nullptr && previous->result == CellResult::Compiles;
    const auto when = [&](StringRef exactly) {
      return follows(cell.toolkit, previous->toolkit, sweep)
                 ? formatted("{} {}", exactly, labelOf(cell, sweep))
                 : formatted("at some point after {}, by {}", labelOf(*previous, sweep),
                             labelOf(cell, sweep));
    };
    if (cell.result == CellResult::SameFailure && compiled)
      changes.push_back(seen ? "came back " + when("in") : "came in " + when("with"));
    else if (cell.result == CellResult::Compiles && seen && !compiled)
      changes.push_back("was fixed " + when("in"));
    seen = seen || cell.result == CellResult::SameFailure;
    previous = &cell;
  }
  if (previous != nullptr && previous->result == CellResult::SameFailure)
    changes.push_back(formatted("is still there in {}, the newest tested", labelOf(*previous, sweep)));
  return changes;
}

} // namespace

std::string Sweep::history() const {
  if (toolkits.size() < 2)
    return formatted("No other release of {} was at hand to compare with{}.", product,
                     product == Sweep().product ? "; `cushrink toolkits install all` gets them" : "");
  Words sentences = {formatted("Fails on {} {}.", product, rangesOf(*this, CellResult::SameFailure))};
  if (const std::string others = rangesOf(*this, CellResult::OtherFailure); !others.empty())
    sentences.push_back(formatted("Fails in another way on {}.", others));
  if (const std::string good = rangesOf(*this, CellResult::Compiles); !good.empty())
    sentences.push_back(formatted("{} on {}.", ranPrograms ? "Correct" : "Compiles", good));
  if (const Words changes = changesIn(*this); !changes.empty())
    sentences.push_back(formatted("It {}.", inWords(changes)));
  Words missed;
  for (const Cell &cell : toolkits)
    if (cell.onlyOriginal)
      missed.push_back(labelOf(cell, *this));
  if (!missed.empty())
    sentences.push_back(
        formatted("On {} the original fails but this repro does not; `--toolkit {}` makes one for that.",
                  llvm::join(missed, ", "), missed.back()));
  return llvm::join(sentences, " ");
}

} // namespace cushrink
