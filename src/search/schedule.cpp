#include "cushrink/search/schedule.h"

#include "cushrink/search/locate.h"
#include "cushrink/search/search.h"
#include "cushrink/system/log.h"
#include "cushrink/system/stopwatch.h"

namespace cushrink {
namespace {

/// At first a test must stand to remove this part of the text.
constexpr std::size_t firstDivisor = 8;
/// Up to this size a test costs the same whatever it removes, and every edit is worth one.
constexpr std::size_t smallText = 150;
/// Above this size a slice mostly succeeds, and what the other passes have listed is thrown away.
constexpr std::size_t largeText = 10'000;

/// Identifies a candidate by what it changes and the text right around that, wherever it lies.
std::string fingerprintOf(const Pass &pass, const Candidate &candidate, const Tokens &tokens) {
  constexpr int context = 6;
  constexpr std::size_t editsLookedAt = 20;
  std::string description = pass.name.str() + std::to_string(candidate.edits.size());
  for (const Edit &edit : llvm::ArrayRef(candidate.edits).take_front(editsLookedAt)) {
    const TokenRange range = tokens.within(edit.span);
    for (int at = range.first - context; at <= range.last + context && candidate.roots.empty(); ++at)
      description += (at == range.first ? "\x01" + tokens[at] : tokens[at]).str();
    description += '\x02';
    // A name that a pass makes up ends in its offset and an underscore.
    for (const StringRef piece : llvm::split(edit.text, '_'))
      description += piece.end() == StringRef(edit.text).end() ? piece : piece.rtrim("0123456789");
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

Answer Schedule::start(const Source &source) {
  Answer answer;
  std::unique_ptr<ParsedText> first;
  const auto fails = [&](std::size_t task, const Runner &runner) {
    if (task == 0)
      return (answer = judge(oracle_, source.text, runner)).verdict != Verdict::Same;
    const Offset place = source.origins.find(settings_.failingFile, settings_.failingLine);
    first = read(source, place == noOffset ? 0 : StringRef(source.text).take_front(place).count('\n') + 1);
    prepare(*first, settings_.language->traits.passes, {.coupled = true});
    return false;
  };
  if (!settings_.runner.first(2, fails))
    moveTo(std::move(first), answer, {});
  return answer;
}

std::unique_ptr<ParsedText> Schedule::read(Source source, unsigned line) const {
  Clues clues{settings_.suspect(), offsetOfLine(source.text, line), settings_.avoidedNames};
  return std::make_unique<ParsedText>(std::move(source), settings_.language, std::move(clues));
}

void Schedule::prepare(ParsedText &parsed, llvm::ArrayRef<Pass> rest, const Round &round) const {
  const std::vector<const Pass *> coming = comingPasses(rest, round, parsed);
  parsed.prepare(coming, llvm::any_of(coming, [&](const Pass *pass) { return round.needsGraphFor(*pass); }),
                 settings_.runner);
}

void Schedule::moveTo(std::unique_ptr<ParsedText> parsed, const Answer &answer, const Round &round) {
  current_ = std::move(parsed);
  answer_ = answer;
  adopted_ = false;
  if (current_->size() > bestTokens_ && !round.polishes)
    return;
  best_ = current_->source();
  bestAnswer_ = answer;
  bestTokens_ = current_->size();
  settings_.observer.improved(best_);
}

bool Schedule::Round::needsGraphFor(const Pass &pass) const {
  return pass.is(Pass::Slices) || (coupled && std::holds_alternative<Pass::OnAst>(pass.list));
}

bool Schedule::startsAgain(const Round &round, const ParsedText &parsed) {
  return round.sizeAtStart > smallText && parsed.size() < round.sizeAtStart / 3 * 2 && !round.polishes;
}

std::vector<const Pass *> Schedule::comingPasses(llvm::ArrayRef<Pass> rest, const Round &round,
                                                 const ParsedText &parsed) const {
  constexpr std::size_t quicklyListed = 1500;
  constexpr std::size_t nextFew = 8;
  // A large text is likely to have changed before the turn of any pass but the next few.
  const std::size_t most = parsed.size() <= quicklyListed ? SIZE_MAX : nextFew;
  std::vector<const Pass *> coming;
  for (const Pass &pass : rest) {
    const bool probes = pass.is(Pass::Slices) && std::holds_alternative<Pass::OnAst>(pass.list);

    const bool suitsTarget = settings_.wholeProgram ? !probes : !pass.is(Pass::ForPrograms);
    if (coming.size() < most && suitsTarget &&
        (!pass.is(Pass::ForSlowTests) ||
         (settings_.slow && tallies_.find(pass.name.str()) == tallies_.end())) &&
        parsed.size() <= pass.mostTokens && pass.is(Pass::Final) == round.polishes &&
        (!pass.is(Pass::Locates) || parsed.size() > smallText) &&
        (!pass.is(Pass::LastResort) || round.lastResorts || parsed.defeatedParser()))
      coming.push_back(&pass);
  }
  const auto slices = llvm::find_if(coming, [](const Pass *pass) { return pass->is(Pass::Slices); });
  if (parsed.size() > largeText)
    coming.erase(std::find_if(slices, coming.end(), [](const Pass *pass) { return !pass->is(Pass::Slices); }),
                 coming.end());
  return coming;
}

Offer Schedule::offerOf(llvm::ArrayRef<Pass> rest, const Round &round) {
  const Pass &pass = rest.front();
  Offer offer{.tokens = current_->tokens(),
              .candidates = current_->list(comingPasses(rest, round, *current_), round.needsGraphFor(pass),
                                           settings_.runner),
              .slicer = round.needsGraphFor(pass) ? current_->slicer() : nullptr,
              .threshold = pass.is(Pass::Always)
                               ? 1
                               : std::clamp<std::size_t>(current_->size() / firstDivisor, 1, round.threshold),
              .bulk = pass.is(Pass::Bulk),
              .ordered = pass.is(Pass::Ordered),
              .mayGrow = pass.is(Pass::MayGrow),
              .slices = pass.is(Pass::Slices),
              .thorough = distrusted_.contains(&pass)};
  llvm::erase_if(offer.candidates, [&](const Candidate &candidate) {
    return refused_.contains(fingerprintOf(pass, candidate, offer.tokens));
  });
  return offer;
}

bool Schedule::confirm(const Offer &offer, const Finding &finding, llvm::ArrayRef<Pass> rest,
                       const Round &round) {
  std::unique_ptr<ParsedText> next = read(current_->source().after(finding.edits), finding.answer.line);
  const std::vector<Check> checks = offer.thorough ? std::vector<Check>() : oracle_.furtherChecks();
  const auto fails = [&](std::size_t check, const Runner &runner) {
    // The parse for the next passes runs beside the other checks. It brings a review with it, which is what
    // the first check needs.
    if (check == 0)
      prepare(*next, startsAgain(round, *next) ? settings_.language->traits.passes : rest.drop_front(),
              round);
    return insist(checks[check], next->source().text, runner).verdict != Verdict::Same;
  };
  if (settings_.runner.first(checks.size(), fails))
    return false;
  moveTo(std::move(next), finding.answer, round);
  return true;
}

void Schedule::runPass(llvm::ArrayRef<Pass> rest, const Round &round) {
  const Pass &pass = rest.front();
  const Stopwatch stopwatch;
  const std::size_t testsBefore = tests();
  const std::size_t sizeBefore = current_->size();
  const Offer offer = offerOf(rest, round);
  if (!offer.candidates.empty() && !std::exchange(adopted_, true))
    oracle_.adopt(current_->source().text, answer_, settings_.runner);

  Finding finding{.tokens = sizeBefore};
  try {
    if (pass.is(Pass::Locates))
      locate(offer, repairer_, settings_.runner, finding);
    else
      search(offer, repairer_, settings_.runner, finding,
             [&] { settings_.observer.tested(std::min(finding.tokens, bestTokens_), tests()); });
  } catch (...) {
    if (!finding.edits.empty() && (offer.thorough || oracle_.furtherChecks().empty()))
      moveTo(read(current_->source().after(finding.edits), finding.answer.line), finding.answer, round);
    throw;
  }
  const auto fingerprints = llvm::to_vector(llvm::map_range(finding.refused, [&](std::size_t index) {
    return fingerprintOf(pass, offer.candidates[index], offer.tokens);
  }));
  const bool holds = finding.edits.empty() || confirm(offer, finding, rest, round);

  PassTally &tally = tallies_[pass.name.str()];
  tally.tests += tests() - testsBefore;
  tally.tokensRemoved += static_cast<std::int64_t>(sizeBefore - current_->size());
  tally.seconds += stopwatch.seconds();
  if (tests() > testsBefore)
    log::detail("  {,-20} {,9:N} tokens  {,5} tests  {,6:F2} s  (at least {} a test){}", pass.name,
                current_->size(), tests() - testsBefore, stopwatch.seconds(), offer.threshold,
                holds ? "" : "; again, checking each test in full");
  if (holds) {
    refused_.insert(fingerprints.begin(), fingerprints.end());
  } else {
    distrusted_.insert(&pass);
    runPass(rest, round);
  }
}

void Schedule::runRound(Round round) {
  round.sizeAtStart = current_->size();
  for (llvm::ArrayRef<Pass> rest = settings_.language->traits.passes;
       !rest.empty() && !startsAgain(round, *current_); rest = rest.drop_front())
    if (!comingPasses(rest.take_front(), round, *current_).empty())
      runPass(rest, round);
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
  const Round round{.polishes = true};
  moveTo(read(best_, bestAnswer_.line), bestAnswer_, round);

  runRound(round);
}

} // namespace cushrink
