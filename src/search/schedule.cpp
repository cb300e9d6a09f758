#include "cushrink/search/schedule.h"

#include "cushrink/search/locate.h"
#include "cushrink/system/log.h"
#include "cushrink/system/stopwatch.h"

#include <deque>

namespace cushrink {
namespace {

/// At first a test must stand to remove this part of the text.
constexpr std::size_t firstDivisor = 8;
/// Up to this size a test costs the same whatever it removes, and every edit is worth one.
constexpr std::size_t smallText = 150;
/// Above this size a slice mostly succeeds, and what the other passes have listed is thrown away.
constexpr std::size_t largeText = 30'000;
/// From here on making the tests cheaper gains more than making the text smaller.
constexpr double dearLeadInSeconds = 0.7;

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

Source withPresumedEdits(Source source, const Language &language) {
  for (const Pass &pass : language.traits.passes) {
    if (!pass.is(Pass::Presumed))
      continue;
    const Candidates candidates =
        std::get<Pass::OnTokens>(pass.list)(Tokens(source.text, language.traits.lexer));
    if (EditSet edits; !candidates.empty() && edits.add(candidates.front().edits))
      source = source.after(edits.finish(source.text));
  }
  return source;
}

bool lowersCounts(const Pass &pass) { return pass.is(Pass::Cheapens) && !pass.is(Pass::Slices); }

Offset offsetOfLine(StringRef text, unsigned line) {
  std::size_t at = 0;
  for (unsigned number = 1; number < line && at != StringRef::npos; ++number)
    at = text.find('\n', at + (number > 1 ? 1 : 0));
  const std::size_t end = text.find('\n', at + 1);
  return line == 0 || at == StringRef::npos ? noOffset : text.take_front(end).rtrim().size() - 1;
}

} // namespace

Answer Schedule::start(const Source &source) {
  const std::optional<Answer> presumed = oracle_.presumption(source.text);
  Answer answer = presumed.value_or(Answer());
  std::unique_ptr<ParsedText> first;
  const auto fails = [&](std::size_t task, const Runner &runner) {
    if (task == 0)
      return !presumed && (answer = judge(oracle_, source.text, runner)).verdict != Verdict::Same;
    first = readFirst(presumed ? withPresumedEdits(source, *settings_.language) : source);
    return false;
  };
  if (!settings_.runner.first(2, fails))
    moveTo(std::move(first), answer, {});
  presumed_ = presumed.has_value();
  if (presumed_ && current_->source().text != source.text)
    unedited_ = source;
  return answer;
}

std::unique_ptr<ParsedText> Schedule::readFirst(const Source &source) const {
  const Offset place = source.origins.find(settings_.failingFile, settings_.failingLine);
  auto first = read(source, place == noOffset ? 0 : StringRef(source.text).take_front(place).count('\n') + 1);
  prepare(*first, settings_.language->traits.passes, {.coupled = true});
  return first;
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
  adopted_ = presumed_ = false;
  if (unchecked_.empty())
    keepIfBest(round);
}

void Schedule::keepIfBest(const Round &round) {
  if (current_->size() > bestTokens_ && !round.polishes)
    return;
  best_ = current_->source();
  bestAnswer_ = answer_;
  bestTokens_ = current_->size();
  settings_.observer.improved(best_);
}

bool Schedule::Round::needsGraphFor(const Pass &pass) const {
  return pass.is(Pass::Slices) || (coupled && std::holds_alternative<Pass::OnAst>(pass.list));
}

bool Schedule::startsAgain(const Round &round, const ParsedText &parsed) {
  return round.sizeAtStart > smallText && parsed.size() < round.sizeAtStart / 3 * 2 && !round.polishes;
}

bool Schedule::areTestsDear(const Pass &pass, const ParsedText &parsed) const {
  // A count that has stalled the parser goes on down, until a knob is cheap to prove.
  return answer_.leadInSeconds > dearLeadInSeconds ||
         (lowersCounts(pass) && (parsed.defeatedParser() || (loweredCount_ && oracle_.wantsKnob(true))));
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
        (!pass.is(Pass::MarksKnob) || (oracle_.wantsKnob(loweredCount_) && parsed.size() < knobsWaitFor_)) &&
        (!pass.is(Pass::Cheapens) || areTestsDear(pass, parsed)) && parsed.size() <= pass.mostTokens &&
        pass.is(Pass::Final) == round.polishes && (!pass.is(Pass::Locates) || parsed.size() > smallText) &&
        (!pass.is(Pass::LastResort) || round.lastResorts || parsed.defeatedParser()))
      coming.push_back(&pass);
  }
  const auto slices = llvm::find_if(coming, [](const Pass *pass) { return pass->is(Pass::Slices); });
  if (parsed.size() > largeText && !parsed.wasParsed())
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
  std::vector<Check> checks = offer.thorough ? std::vector<Check>() : oracle_.furtherChecks();
  const bool waits = oracle_.promptChecks().size() < checks.size();
  if (waits)
    checks = oracle_.promptChecks();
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
  if (waits && unchecked_.empty())
    unchecked_.push_back({current_->source(), answer_});
  if (waits)
    unchecked_.push_back({next->source(), finding.answer, &rest.front()});
  else
    unchecked_.clear();
  moveTo(std::move(next), finding.answer, round);
  return true;
}

bool Schedule::checkGains(const Round &round) {
  const std::vector<Gain> gains = std::exchange(unchecked_, {});
  const std::vector<Check> checks = oracle_.furtherChecks();
  const auto holds = [&](const Gain &gain) {
    return !settings_.runner.first(checks.size(), [&](std::size_t check, const Runner &runner) {
      return insist(checks[check], gain.source.text, runner).verdict != Verdict::Same;
    });
  };
  if (gains.empty())
    return true;
  if (holds(gains.back())) {
    keepIfBest(round);
    return true;
  }
  const auto faulty = std::partition_point(gains.begin() + 1, gains.end() - 1, holds);
  log::detail("  Back to before {}, checking each of its tests in full", faulty->pass->name);
  distrusted_.insert(faulty->pass);
  moveTo(read(faulty[-1].source, faulty[-1].answer.line), faulty[-1].answer, round);
  return false;
}

bool Schedule::conclude(const Prospect &prospect, llvm::ArrayRef<Pass> rest, const Round &round,
                        double seconds) {
  const Pass &pass = rest.front();
  const auto &[offer, finding] = prospect;
  const Stopwatch stopwatch;
  const std::size_t sizeBefore = current_->size();
  const auto fingerprints = llvm::to_vector(llvm::map_range(finding.refused, [&](std::size_t index) {
    return fingerprintOf(pass, prospect.offer.candidates[index], prospect.offer.tokens);
  }));
  loweredCount_ =
      loweredCount_ || (lowersCounts(pass) && !finding.edits.empty() && current_->defeatedParser());
  const bool holds = finding.edits.empty() || confirm(offer, finding, rest, round);
  if (!holds)
    distrusted_.insert(&pass);
  else if (!pass.is(Pass::MarksKnob))
    refused_.insert(fingerprints.begin(), fingerprints.end());
  if (pass.is(Pass::MarksKnob)) {
    // A proof takes several whole tests, and a text that has hardly shrunk would fail it again.
    knobsWaitFor_ = sizeBefore / 5 * 4;
    // What lost the failure without a knob may keep it with one.
    if (!finding.edits.empty())
      refused_.clear();
  }

  seconds += stopwatch.seconds();
  PassTally &tally = tallies_[pass.name.str()];
  tally.tests += finding.tests;
  tally.tokensRemoved += static_cast<std::int64_t>(sizeBefore - current_->size());
  tally.seconds += seconds;
  if (finding.tests > 0)
    log::detail("  {,-20} {,9:N} tokens  {,5} tests  {,6:F2} s  (at least {} a test){}", pass.name,
                current_->size(), finding.tests, seconds, offer.threshold,
                holds ? "" : "; again, checking each test in full");
  return holds;
}

llvm::ArrayRef<Pass> Schedule::skipIdle(llvm::ArrayRef<Pass> rest, const Round &round) const {
  return rest.drop_while([&](const Pass &pass) { return comingPasses(pass, round, *current_).empty(); });
}

llvm::ArrayRef<Pass> Schedule::runPasses(llvm::ArrayRef<Pass> rest, const Round &round) {
  const Stopwatch stopwatch;
  std::deque<std::pair<llvm::ArrayRef<Pass>, Prospect>> opened;
  const auto open = [&] {
    Offer offer = offerOf(rest, round);
    if (!offer.candidates.empty() && !std::exchange(adopted_, true))
      oracle_.adopt(current_->source().text, answer_, settings_.runner);
    opened.emplace_back(rest, Prospect{std::move(offer), {.tokens = current_->size()}});
    rest = skipIdle(rest.drop_front(), round);
    return &opened.back().second;
  };
  const auto next = [&]() -> Prospect * {
    return opened.empty() || (!rest.empty() && !rest.front().is(Pass::Locates) &&
                              current_->hasListed(rest.front(), round.needsGraphFor(rest.front())))
               ? open()
               : nullptr;
  };
  const auto winner = [&] {
    return llvm::find_if(opened, [](const auto &each) { return !each.second.finding.edits.empty(); });
  };
  const std::size_t testsBefore = tests();
  try {
    if (Prospect *only = rest.front().is(Pass::Locates) ? open() : nullptr)
      locate(only->offer, repairer_, settings_.runner, only->finding);
    else
      search(next, repairer_, settings_.runner, [&] {
        settings_.observer.tested(
            std::min(winner() == opened.end() ? SIZE_MAX : winner()->second.finding.tokens, bestTokens_),
            tests());
      });
  } catch (...) {
    if (winner() != opened.end() && (winner()->second.offer.thorough || oracle_.furtherChecks().empty())) {
      unchecked_.clear();
      const Finding &finding = winner()->second.finding;
      moveTo(read(current_->source().after(finding.edits), finding.answer.line), finding.answer, round);
    }
    throw;
  }
  // The passes ran side by side, so they share the time as they share the tests.
  const double secondsEach =
      stopwatch.seconds() / static_cast<double>(std::max<std::size_t>(tests() - testsBefore, 1));
  for (const auto &[from, prospect] : opened) {
    if (!conclude(prospect, from, round, secondsEach * static_cast<double>(prospect.finding.tests)))
      return from;
    if (!prospect.finding.edits.empty())
      return lowersCounts(from.front()) ? from : from.drop_front();
  }
  return rest;
}

void Schedule::runRound(Round round, llvm::ArrayRef<Pass> passes) {
  do {
    round.sizeAtStart = current_->size();
    knobsWaitFor_ = SIZE_MAX;
    for (auto rest = passes; !(rest = skipIdle(rest, round)).empty() && !startsAgain(round, *current_);) {
      rest = runPasses(rest, round);
      // A knob cannot wait for its turn: until it is there, the text drifts to just above the limit.
      if (const auto *marking =
              llvm::find_if(passes, [](const Pass &pass) { return pass.is(Pass::MarksKnob); });
          marking != passes.end() && (rest.empty() || !lowersCounts(rest.front())) &&
          !skipIdle(*marking, round).empty())
        std::ignore = runPasses(*marking, round);
    }
  } while (!checkGains(round));
}

bool Schedule::prove() {
  const llvm::ArrayRef<Pass> opening =
      settings_.language->traits.passes.take_until([](const Pass &pass) { return pass.is(Pass::Locates); });
  runRound({.threshold = std::max<std::size_t>(current_->size() / firstDivisor, 1), .coupled = true},
           opening);
  if (!presumed_)
    return true;
  if (std::optional<Source> unedited = std::exchange(unedited_, std::nullopt)) {
    bestTokens_ = SIZE_MAX;
    moveTo(readFirst(*unedited), Answer(answer_), {});
    presumed_ = true;
    refused_.clear();
    return prove();
  }
  presumed_ = adopted_ = false;
  bestAnswer_ = answer_ = judge(oracle_, current_->source().text, settings_.runner);
  if (answer_.learnt) {
    repairer_.forgetRejections();
    refused_.clear();
  }
  if (answer_.verdict != Verdict::Same)
    log::detail("It does not reproduce the failure. {}", answer_.missing.complaint);
  return answer_.verdict == Verdict::Same;
}

bool Schedule::shrink() {
  if (presumed_ && !prove())
    return false;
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
    runRound(round, settings_.language->traits.passes);
    if (bestTokens_ > before / 8 * 7)
      divisor = std::min(divisor * 4, before + 1);
    idleRounds = bestTokens_ < before ? 0 : idleRounds + 1;
    const bool changed = digestOf(current_->source().text) != textBefore;
    if (round.threshold > 1 || idleRounds == 0 || (changed && idleRounds < patience))
      continue;
    // The fixed point is reached when a round that skips nothing finds nothing.
    if (round.lastResorts && !remembers)
      return true;
    if (round.lastResorts)
      refused_.clear();
    round = {.lastResorts = true};
    idleRounds = std::min(idleRounds, patience);
  }
}

void Schedule::polish() {
  const Round round{.polishes = true};
  moveTo(read(best_, bestAnswer_.line), bestAnswer_, round);
  runRound(round, settings_.language->traits.passes);
}

} // namespace cushrink
