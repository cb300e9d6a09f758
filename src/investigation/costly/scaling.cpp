#include "cushrink/investigation/costly/scaling.h"

#include "cushrink/compiler/run/replay.h"
#include "cushrink/investigation/costly/resource.h"
#include "cushrink/language/cuda/knobs.h"
#include "cushrink/system/log.h"
#include "cushrink/system/stopwatch.h"

#include <bit>
#include <cmath>

namespace cushrink {
namespace {

/// Towards twice the limit, since what was measured includes the other steps. Time mostly grows a little more
/// than linearly.
unsigned factorFor(double used, double limit, const Resource &resource) {
  constexpr double margin = 2, exponentOfTime = 1.2, leastFactor = 2, mostFactor = 16;
  const double wanted = std::pow(margin * limit / used, resource.isMemory() ? 1 : 1 / exponentOfTime);
  return static_cast<unsigned>(std::clamp(std::round(wanted), leastFactor, mostFactor));
}

/// The ways to make a text larger, the one that leaves the plainest repro first. Copies are the last, since
/// they only add up the time of each step; but so they never let an earlier step overtake the slow one.
enum class Way : std::uint8_t { Count, Loops, Copies };

struct Setting {
  /// 0 for a text without a marked knob.
  std::uint64_t knob = 0;
  unsigned loopDoublings = 0;
  unsigned copyDoublings = 0;

  Setting raised(Way way, unsigned factor) const {
    const unsigned doublings = std::countr_zero(std::bit_ceil(factor));
    return {knob * (way == Way::Count ? factor : 1), loopDoublings + (way == Way::Loops ? doublings : 0),
            copyDoublings + (way == Way::Copies ? doublings : 0)};
  }

  std::string appliedTo(const Tokens &tokens, const Language &language) const {
    // The formatter makes a mess of whole declarations in a macro's argument.
    const std::string text =
        language.format(knob == 0 ? tokens.text() : withMarkedKnobAt(tokens, knob, loopDoublings));
    return withCopies(Tokens(text, tokens.lexer()), copyDoublings);
  }

  std::string described() const {
    const unsigned doublings = loopDoublings + copyDoublings;
    const std::string parts = formatted("{} {}", 1U << doublings, copyDoublings > 0 ? "copies" : "loops");
    return knob == 0        ? parts
           : doublings == 0 ? std::to_string(knob)
                            : formatted("{} in each of {}", knob, parts);
  }
};

} // namespace

std::optional<Scaled> scaleUp(const Repro &repro, unsigned costlyAt, const Bug &bug,
                              const Conditions &conditions, double mostSeconds, const Runner &runner) {
  constexpr int mostSteps = 12;
  // Doubling a number that matters adds at least this much, start-up included.
  constexpr double leastGrowth = 1.2;
  // The first run is well above what any compile takes to start.
  constexpr unsigned firstFactor = 4;
  const Stopwatch stopwatch;
  const Tokens tokens(repro.text, repro.language->traits.lexer);
  const Resource resource(bug.failure().kind);
  const double limit = resource.limitIn(conditions.limits);
  const std::vector<std::uint64_t> knobs = markedKnobs(tokens);
  /// The largest setting that has compiled, with what it and those before it used.
  struct Progress {
    Setting setting;
    double used = 0;
    std::string growth;
  };
  // The tests have shown that here the slow step outlasts those before it.
  const Progress tested{{knobs.empty() ? 0 : knobs.front() * costlyAt}};
  Progress reached = tested;
  Way way = knobs.empty() ? Way::Copies : Way::Count;
  log::info("Raising a count in the repro until it passes the limit");
  for (unsigned factor = firstFactor, step = 0; step < mostSteps && stopwatch.seconds() < mostSeconds;
       ++step) {
    const Setting tried = reached.setting.raised(way, factor);
    const std::string text = tried.appliedTo(tokens, *repro.language);
    const Observation seen = Replay(repro.command).run(text, conditions, runner);
    const double used = resource.usedBy(seen);
    const std::string measured = formatted("{} at {}", resource.described(used), tried.described());
    log::detail("  {}", measured);
    if (bug.isShownBy(seen, Build::Other))
      return Scaled{
          text, seen,
          formatted("The compile is {} rather than endless, and grows with a count in the repro:{} over {} "
                    "at {}. The step is that of the original, but the reason need not be.",
                    resource.isMemory() ? "large" : "slow", reached.growth, resource.described(limit),
                    tried.described())};
    const bool compiles = seen.result == Result::Compiles;
    if (compiles && used > reached.used * leastGrowth) {
      reached = {tried, used, formatted("{} {},", reached.growth, measured)};
      factor = factorFor(used, limit, resource);
    } else if (way == Way::Count && compiles &&
               withMarkedKnobAt(tokens, 1, 0) != withMarkedKnobAt(tokens, 1, 1)) {
      way = Way::Loops;
    } else if (!compiles && factor >= 4 &&
               (resource.isMemory() || !seen.failure || seen.failure->kind != Kind::Hang)) {
      // The count is more than the code or a limit allows. Copies help only against an earlier step's time.
      factor /= 2;
    } else if (way != Way::Copies) {
      way = Way::Copies;
      reached = tested;
      factor = firstFactor;
    } else {
      break;
    }
  }
  return std::nullopt;
}

} // namespace cushrink
