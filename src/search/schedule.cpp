#include "cushrink/search/schedule.h"

#include "cushrink/search/locate.h"
#include "cushrink/system/log.h"
#include "cushrink/system/stopwatch.h"

#include <deque>

namespace cushrink {
namespace {

/// At first a test must stand to remove this part of the text.
constexpr std::size_t firstDivisor = 8;

} // namespace

Answer Schedule::start(const Source &source, const std::optional<Answer> &presumed) {
  Answer answer;
  std::unique_ptr<ParsedText> first;
  const auto isRejected = [&](std::size_t task, const Runner &own) {
    if (task == 0)
      return (answer = presumed ? *presumed : judge(oracle_, source.text, own)).verdict != Verdict::Same;
    const Offset place = source.origins.find(settings_.failingFile, settings_.failingLine);
    const unsigned line = place == noOffset ? 0 : StringRef(source.text).take_front(place).count('\n') + 1;
    first = trail_.read(source, {.line = line});
    agenda_.prepare(*first, passes(), {.coupled = true}, own);
    return false;
  };
  if (!runner().first(2, isRejected))
    trail_.moveTo(std::move(first), answer);
  return answer;
}

bool Schedule::confirm() {
  const std::size_t size = trail_.current().size();
  const Round round{
      .threshold = std::max<std::size_t>(size / firstDivisor, 1), .coupled = true, .sizeAtStart = size};
  const auto slices = [](const Pass &pass) { return pass.is(Pass::Slices) && !pass.is(Pass::Cheapens); };
  for (auto rest = passes().drop_until(slices).take_while(slices);
       trail_.current().size() == size && !(rest = agenda_.skipIdle(rest, round, trail_.current())).empty();)
    rest = runPasses(rest, round);
  if (trail_.current().size() != size)
    return true;
  const std::string &text = trail_.current().source().text;
  const Answer answer = judge(oracle_, text, runner());
  if (answer.verdict == Verdict::Same)
    oracle_.adopt(text, answer, runner());
  return answer.verdict == Verdict::Same;
}

Offer Schedule::offerOf(llvm::ArrayRef<Pass> rest, const Round &round) {
  const Pass &pass = rest.front();
  ParsedText &text = trail_.current();
  Offer offer{.tokens = text.tokens(),
              .candidates = text.list(agenda_.coming(rest, round, text), round.needsGraphFor(pass), runner()),
              .slicer = round.needsGraphFor(pass) ? text.slicer() : nullptr,
              .threshold = pass.is(Pass::Always)
                               ? 1
                               : std::clamp<std::size_t>(text.size() / firstDivisor, 1, round.threshold),
              .bulk = pass.is(Pass::Bulk),
              .ordered = pass.is(Pass::Ordered),
              .mayGrow = pass.is(Pass::MayGrow),
              .slices = pass.is(Pass::Slices),
              .thorough = distrusted_.contains(&pass)};
  // An error may be about what is not used, such as the second of two specialisations that it calls
  // ambiguous.
  if (offer.slices && !offer.bulk && text.size() > dearTokens)
    for (const StringRef word : wordsIn(settings_.message))
      offer.kept.insert(word.str());
  refusals_.removeFrom(offer.candidates, pass, offer.tokens);
  return offer;
}

bool Schedule::conclude(const Prospect &prospect, llvm::ArrayRef<Pass> rest, const Round &round,
                        double seconds) {
  const Pass &pass = rest.front();
  const auto &[offer, finding] = prospect;
  const Stopwatch stopwatch;
  const std::size_t sizeBefore = trail_.current().size();
  const bool changes = !finding.edits.empty();
  Words refused;
  for (const std::size_t index : finding.refused)
    refused.push_back(Refusals::fingerprintOf(pass, offer.candidates[index], offer.tokens));
  oracle_.steering().noteRun(pass, trail_.current(), changes);
  const bool holds = !changes || trail_.advance(pass, finding, offer.thorough, [&](ParsedText &next) {
    agenda_.prepare(next, round.startsAgainAt(next) ? passes() : rest.drop_front(), round, runner());
  });
  if (!holds)
    distrusted_.insert(&pass);
  else if (!pass.is(Pass::Reframes))
    refusals_.add(refused);
  else if (changes)
    refusals_.clear();

  seconds += stopwatch.seconds();
  PassTally &tally = tallies_[pass.name.str()];
  tally.tests += finding.tests;
  tally.tokensRemoved += static_cast<std::int64_t>(sizeBefore - trail_.current().size());
  tally.seconds += seconds;
  if (finding.tests > 0)
    log::detail("  {,-20} {,9:N} tokens  {,5} tests  {,6:F2} s  (at least {} a test){}", pass.name,
                trail_.current().size(), finding.tests, seconds, offer.threshold,
                holds ? "" : "; again, checking each test in full");
  return holds;
}

llvm::ArrayRef<Pass> Schedule::runPasses(llvm::ArrayRef<Pass> rest, const Round &round) {
  const Stopwatch stopwatch;
  const std::size_t testsBefore = tests();
  // Each pass that has been opened, as the start of those that were left then.
  std::deque<std::pair<llvm::ArrayRef<Pass>, Prospect>> opened;
  const auto open = [&] {
    Offer offer = offerOf(rest, round);
    if (!offer.candidates.empty())
      trail_.adoptCurrent();
    opened.emplace_back(rest, Prospect{std::move(offer), {.tokens = trail_.current().size()}});
    rest = agenda_.skipIdle(rest.drop_front(), round, trail_.current());
    return &opened.back().second;
  };
  // A free core takes the next pass, unless that must wait for a parse or runs alone.
  const auto next = [&]() -> Prospect * {
    const bool isReady = !rest.empty() && !rest.front().is(Pass::Locates) &&
                         trail_.current().hasListed(rest.front(), round.needsGraphFor(rest.front()));
    return opened.empty() || isReady ? open() : nullptr;
  };
  const auto winner = [&]() -> const Prospect * {
    const auto found =
        llvm::find_if(opened, [](const auto &each) { return !each.second.finding.edits.empty(); });
    return found != opened.end() ? &found->second : nullptr;
  };
  try {
    if (Prospect *only = rest.front().is(Pass::Locates) ? open() : nullptr)
      locate(only->offer, repairer_, runner(), only->finding);
    else
      search(next, repairer_, runner(), [&] {
        settings_.tested(winner() != nullptr ? winner()->finding.tokens : trail_.current().size(), tests());
      });
    // The passes ran side by side, so they share the time as they share the tests.
    const double secondsEach =
        stopwatch.seconds() / static_cast<double>(std::max<std::size_t>(tests() - testsBefore, 1));
    for (const auto &[from, prospect] : opened) {
      if (!conclude(prospect, from, round, secondsEach * static_cast<double>(prospect.finding.tests)))
        return from;
      if (!prospect.finding.edits.empty())
        return from.front().is(Pass::Repeats) ? from : from.drop_front();
    }
  } catch (...) {
    if (winner() != nullptr && &winner()->offer.tokens == &trail_.current().tokens())
      trail_.salvage(winner()->finding, winner()->offer.thorough);
    throw;
  }
  return rest;
}

void Schedule::runRound(Round round) {
  const llvm::ArrayRef<Pass> passes = this->passes();
  const auto *reframing = llvm::find_if(passes, [](const Pass &pass) { return pass.is(Pass::Reframes); });
  for (;;) {
    round.sizeAtStart = trail_.current().size();
    oracle_.steering().noteNewRound();
    for (auto rest = passes; !(rest = agenda_.skipIdle(rest, round, trail_.current())).empty() &&
                             !round.startsAgainAt(trail_.current());) {
      rest = runPasses(rest, round);
      if (reframing != passes.end() && (rest.empty() || !rest.front().is(Pass::Repeats)) &&
          agenda_.applies(*reframing, round, trail_.current()))
        std::ignore = runPasses(*reframing, round);
    }
    const Pass *faulty = trail_.checkGains();
    if (faulty == nullptr)
      return;
    distrusted_.insert(faulty);
  }
}

void Schedule::shrink() {
  // Edits that only prepare for others get this many rounds to pay off.
  constexpr int patience = 2;
  std::size_t divisor = firstDivisor;
  Round round{.coupled = true};
  for (int idleRounds = 0;;) {
    const std::size_t before = trail_.bestTokens();
    const std::string textBefore = digestOf(trail_.current().source().text);
    const bool remembers = !refusals_.empty();
    round.threshold =
        before <= smallText || round.lastResorts ? 1 : std::max<std::size_t>(before / divisor, 1);
    runRound(round);
    if (trail_.bestTokens() > before / 8 * 7)
      divisor = std::min(divisor * 4, before + 1);
    idleRounds = trail_.bestTokens() < before ? 0 : idleRounds + 1;
    const bool changed = digestOf(trail_.current().source().text) != textBefore;
    if (round.threshold > 1 || idleRounds == 0 || (changed && idleRounds < patience))
      continue;
    // The fixed point is reached when a round that skips nothing finds nothing.
    if (round.lastResorts && !remembers)
      return;
    if (round.lastResorts)
      refusals_.clear();
    round = {.lastResorts = true};
    idleRounds = std::min(idleRounds, patience);
  }
}

void Schedule::polish() {
  trail_.beginPolishing();
  runRound({.polishes = true});
}

} // namespace cushrink
