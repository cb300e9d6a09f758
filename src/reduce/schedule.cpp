#include "cushrink/reduce/schedule.h"

#include "cushrink/system/log.h"
#include "cushrink/system/stopwatch.h"

namespace cushrink {
namespace {

/// At first a test must stand to remove this part of the text.
constexpr std::size_t firstDivisor = 8;
/// Up to this size a test costs the same whatever it removes, and every edit is worth one.
constexpr std::size_t smallText = 150;
constexpr int sliceRepairs = 8;

/// Identifies a candidate by what it changes and the text right around that, wherever it lies.
std::string fingerprintOf(const Candidate &candidate, const Tokens &tokens) {
  constexpr int context = 6;
  constexpr std::size_t editsLookedAt = 20;
  std::string description = std::to_string(candidate.edits.size());
  for (const Edit &edit : llvm::ArrayRef(candidate.edits).take_front(editsLookedAt)) {
    const TokenRange range = tokens.within(edit.span);
    for (int at = range.first - context; at <= range.last + context && candidate.roots.empty(); ++at)
      description += (at == range.first ? "\x01" + tokens[at] : tokens[at]).str();
    description += '\x02' + edit.text;
  }
  return digestOf(description);
}

Offset offsetOfLine(StringRef text, unsigned line) {
  std::size_t at = 0;
  for (unsigned number = 1; number < line && at != StringRef::npos; ++number)
    at = text.find('\n', at + (number > 1 ? 1 : 0));
  const std::size_t end = text.find('\n', at + 1);
  return line == 0 || at == StringRef::npos ? noOffset : text.take_front(end).rtrim().size() - 1;
}

} // namespace

Schedule::Schedule(Source source, const Answer &answer, Oracle &oracle, Settings settings)
    : oracle_(oracle), settings_(std::move(settings)), search_(oracle, settings_.jobs) {
  moveTo(std::move(source), answer);
}

void Schedule::moveTo(Source source, const Answer &answer) {
  Clues clues = settings_.clues;
  clues.suspectOffset = offsetOfLine(source.text, answer.line);
  current_ = std::make_unique<Reading>(std::move(source), settings_.dialect, std::move(clues));
  answer_ = answer;
  adopted_ = false;
  if (current_->size() > bestTokens_ && !polishing_)
    return;
  best_ = current_->source();
  bestAnswer_ = answer;
  bestTokens_ = current_->size();
  settings_.observer.improved(best_);
}

bool Schedule::applies(const Pass &pass, const Round &round) const {
  return current_->size() <= pass.mostTokens && pass.is(Pass::Final) == polishing_ &&
         (!pass.is(Pass::WrongCodeOnly) || settings_.wrongCode) &&
         // A program needs its `main`, which a probe would cut off.
         !(settings_.wrongCode && pass.is(Pass::Slices) && std::holds_alternative<Pass::OnAst>(pass.list)) &&
         (!pass.is(Pass::LastResort) || round.lastResorts || current_->defeatedClang());
}

void Schedule::runPass(llvm::ArrayRef<const Pass *> passes, const Round &round) {
  const Pass &pass = *passes.front();
  const Stopwatch stopwatch;
  const std::size_t testsBefore = search_.tests();
  const std::size_t sizeBefore = current_->size();
  if (!std::exchange(adopted_, true))
    oracle_.adopt(current_->source().text, answer_);
  const bool coupled =
      pass.is(Pass::Slices) || (round.coupled && std::holds_alternative<Pass::OnAst>(pass.list));
  Offer offer{current_->tokens(),
              current_->list(passes, coupled),
              coupled ? current_->slicer() : nullptr,
              pass.is(Pass::Always)
                  ? 1
                  : std::min(round.threshold, std::max<std::size_t>(sizeBefore / firstDivisor, 1)),
              pass.is(Pass::Bulk),
              pass.is(Pass::Ordered),
              pass.is(Pass::MayGrow),
              pass.is(Pass::Slices) ? sliceRepairs : 1};
  const auto keyOf = [&](const Candidate &candidate) {
    return pass.name.str() + fingerprintOf(candidate, offer.tokens);
  };
  llvm::erase_if(offer.candidates,
                 [&](const Candidate &candidate) { return refused_.contains(keyOf(candidate)); });

  Finding finding;
  const auto conclude = [&] {
    for (const std::size_t index : finding.refused)
      refused_.insert(keyOf(offer.candidates[index]));
    if (!finding.edits.empty())
      moveTo(current_->source().after(finding.edits), finding.answer);
    PassTally &tally = tallies_[pass.name.str()];
    tally.tests += search_.tests() - testsBefore;
    tally.tokensRemoved += static_cast<std::int64_t>(sizeBefore - current_->size());
    tally.seconds += stopwatch.seconds();
    if (search_.tests() > testsBefore)
      log::detail("  {,-20} {,9:N} tokens  {,5} tests  {,6:F2} s  (at least {} a test)", pass.name,
                  current_->size(), search_.tests() - testsBefore, stopwatch.seconds(), offer.threshold);
  };
  try {
    search_.run(offer, finding,
                [&] { settings_.observer.tested(std::min(finding.tokens, bestTokens_), search_.tests()); });
  } catch (...) {
    conclude();
    throw;
  }
  conclude();
}

void Schedule::runRound(const Round &round) {
  constexpr std::size_t passesListedAhead = 8;
  const std::size_t sizeBefore = current_->size();
  for (llvm::ArrayRef<Pass> rest = passesFor(settings_.dialect.language); !rest.empty();
       rest = rest.drop_front()) {
    if (!applies(rest.front(), round))
      continue;
    std::vector<const Pass *> coming;
    for (const Pass &pass : rest)
      if (applies(pass, round) && (coming.size() < passesListedAhead || current_->size() <= 10 * smallText))
        coming.push_back(&pass);
    runPass(coming, round);
    // So much has gone that the passes at the top will find more.
    if (sizeBefore > smallText && current_->size() < sizeBefore / 3 * 2 && !polishing_)
      return;
  }
}

void Schedule::shrink() {
  // Edits that only prepare for others get this many rounds to pay off.
  constexpr int patience = 2;
  std::size_t divisor = firstDivisor;
  Round round{.coupled = true};
  for (int idleRounds = 0;;) {
    const std::size_t before = bestTokens_;
    const std::string textBefore = digestOf(current_->source().text);
    const bool remembers = !refused_.empty();
    round.threshold =
        before <= smallText || round.lastResorts ? 1 : std::max<std::size_t>(before / divisor, 1);
    runRound(round);
    if (bestTokens_ > before / 8 * 7)
      divisor = std::min(divisor * 4, before + 1);
    idleRounds = bestTokens_ < before ? 0 : idleRounds + 1;
    const bool changed = digestOf(current_->source().text) != textBefore;
    if (round.threshold > 1 || idleRounds == 0 || (changed && idleRounds < patience))
      continue;
    // The fixed point is reached when a round that skips nothing finds nothing.
    if (round.lastResorts && !remembers)
      return;
    if (round.lastResorts)
      refused_.clear();
    round = {.lastResorts = true};
    idleRounds = std::min(idleRounds, patience);
  }
}

void Schedule::polish() {
  polishing_ = true;
  moveTo(best_, bestAnswer_);
  runRound({});
}

} // namespace cushrink
