#include "cushrink/search/repairer.h"

#include "cushrink/language/pass.h"
#include "cushrink/system/log.h"

namespace cushrink {
namespace {

/// A slice removes so much that it repays this many repairs by name, and then one for each margin.
constexpr int repairsByName = 4;

Size sizeOf(const Offer &offer, const std::string &text) {
  return {offer.tokens.lexer().count(text), text.size() - llvm::count_if(text, llvm::isSpace)};
}

/// Works out the text that the selection leads to.
std::string realise(const Offer &offer, Reached &reached) {
  reached.effective =
      offer.slicer != nullptr ? offer.slicer->withDeadCode(reached.selection) : reached.selection.edits;
  reached.finished = reached.effective.finish(offer.tokens.text());
  std::string text = applyEdits(offer.tokens.text(), reached.finished);
  reached.digest = digestOf(text);
  return text;
}

bool isProgress(const Offer &offer, Size from, Size next) {
  // A quarter more, and in a small text room for one more declaration.
  constexpr std::size_t growthAllowed = 60;
  const std::size_t start = offer.tokens.size();
  return next < from || (offer.mayGrow && next.first <= start + start / 4 + growthAllowed);
}

/// Of several probes, one to a line, drops those that the compiler blames.
bool dropBlamedProbes(const MissingNames &missing, Selection &selection) {
  if (selection.roots.empty() || selection.edits.edits().empty())
    return false;
  Edit probes = selection.edits.edits().rbegin()->second;
  if (probes.span.size() != 0)
    return false;
  std::vector<StringRef> lines = linesOf(StringRef(probes.text).trim());
  const std::size_t before = lines.size();
  llvm::erase_if(lines, [&](StringRef line) { return missing.blames(line); });
  if (lines.empty() || lines.size() == before)
    return false;
  probes.text = "\n" + llvm::join(lines, "\n") + "\n";
  selection.edits.impose(probes);
  return true;
}

/// Tries each remedy, the most sparing first, until one changes the text. `repairs` have gone before.
bool repair(const Offer &offer, const MissingNames &missing, int repairs, Reached &reached,
            std::string &text) {
  Selection &selection = reached.selection;
  const auto demand = [&](const Words &names) {
    bool added = false;
    for (const std::string &name : names)
      added = (offer.slicer->knows(name) && selection.demanded.insert(name).second) || added;
    return added;
  };
  const auto changesText = [&] {
    const std::string before = reached.digest;
    text = realise(offer, reached);
    return reached.digest != before;
  };
  const bool byName = repairs < (offer.slices ? repairsByName : 1);
  if (byName && (dropBlamedProbes(missing, selection) || demand(missing.named)) && changesText())
    return true;
  if (!offer.slices || missing.complaint.empty())
    return false;
  if (byName && demand(missing.nearby) && changesText())
    return true;
  // Of many candidates that go together, it is cheaper to find the one that must stay.
  while (!offer.bulk && selection.margin != Selection::AllNames) {
    selection.margin = static_cast<Selection::Margin>(selection.margin + 1);
    if (changesText())
      return true;
  }
  return false;
}

} // namespace

Reached Reached::startOf(const Offer &offer) {
  return {.size = sizeOf(offer, offer.tokens.text()), .digest = digestOf(offer.tokens.text())};
}

Attempt Repairer::attempt(const Offer &offer, const Reached &from, Selection selection, const Runner &runner,
                          bool mustShrink) {
  using enum Attempt::Result;
  runner.stop().throwIfMade();
  Attempt attempt{Rejected, {.selection = std::move(selection), .size = from.size, .answer = from.answer}};
  Reached &reached = attempt.reached;
  reached.selection.demanded.insert(offer.kept.begin(), offer.kept.end());
  const auto ending = [&](Attempt::Result result) {
    attempt.result = result;
    return std::move(attempt);
  };
  std::string text = realise(offer, reached);
  // Two roots can hold the same code, so that letting go of the first changes nothing yet.
  if (reached.digest == from.digest)
    return ending(reached.selection.roots.empty() ? Accepted : Rejected);

  for (int repairs = 0;; ++repairs) {
    reached.size = sizeOf(offer, text);
    if (mustShrink && !isProgress(offer, from.size, reached.size))
      return ending(Rejected);
    // The search goes by an upper estimate, which counts shared code for one of its users.
    // In a large text the parse after a slice costs too much for one that gains little.
    const std::size_t gain = from.size.first - reached.size.first + 1;
    if (offer.slices ? mustShrink && from.size.first > dearTokens && gain < offer.threshold
                     : !offer.mayGrow && gain * 2 < offer.threshold)
      return ending(Postponed);
    const std::optional<MissingNames> missing = ask(offer, text, attempt, runner);
    if (!missing)
      return ending(Accepted);
    if (offer.slicer == nullptr || !repair(offer, *missing, repairs, reached, text))
      return ending(missing->complaint.empty() && !missing->failsOtherwise ? Rejected : Broken);
  }
}

std::optional<MissingNames> Repairer::ask(const Offer &offer, const std::string &text, Attempt &attempt,
                                          const Runner &runner) {
  Reached &reached = attempt.reached;
  // A test that ran ahead must not decide a later one that asks less, or the result would depend on the jobs.
  const std::string key = reached.digest + (offer.thorough ? "+" : "");
  {
    const std::scoped_lock lock(mutex_);
    if (const auto known = rejected_.find(key); known != rejected_.end())
      return known->second;
  }
  Answer answer = judge(oracle_, text, runner, offer.thorough);
  if (runner.isCancelled())
    return MissingNames();
  ++tests_;
  ++attempt.tests;
  if (answer.verdict == Verdict::Same) {
    reached.answer = std::move(answer);
    return std::nullopt;
  }
  MissingNames missing = std::move(answer.missing);
  if (const StringRef outcome = missing.failsOtherwise ? "fails otherwise" : "does not fail"; offer.slices)
    log::detail("    a slice of {} {}", counted(reached.size.first, "token"),
                missing.complaint.empty() ? outcome.str() : "is rejected: " + missing.complaint);
  const std::scoped_lock lock(mutex_);
  return rejected_[key] = std::move(missing);
}

} // namespace cushrink
