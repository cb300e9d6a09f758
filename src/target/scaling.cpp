#include "cushrink/target/scaling.h"

#include "cushrink/compiler/replay.h"
#include "cushrink/syntax/knobs.h"
#include "cushrink/system/log.h"
#include "cushrink/system/stopwatch.h"

#include <bit>
#include <cmath>

namespace cushrink {
namespace {

/// Towards half as much again as the limit, by a growth a little more than linear, as such compiles mostly
/// have.
unsigned factorFor(double seconds, double limit) {
  constexpr double margin = 1.5, exponent = 1.2, leastFactor = 2, mostFactor = 16, leastSeconds = 0.01;
  const double wanted = std::pow(margin * limit / std::max(seconds, leastSeconds), 1 / exponent);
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

std::optional<Scaled> scaleUp(const Repro &repro, unsigned slowAt, const Bug &bug,
                              const Conditions &conditions, bool hurried, const Runner &runner) {
  constexpr int mostSteps = 12;
  // Doubling a number that matters adds at least this much, start-up included.
  constexpr double leastGrowth = 1.2;
  // After a stop. Giving up leaves the unreduced text, whose check takes a whole limit too.
  constexpr double limitsWhenHurried = 2;
  // The first run is well above the time that any compile takes to start.
  constexpr unsigned firstFactor = 4;
  const Stopwatch stopwatch;
  const Tokens tokens(repro.text, repro.language->traits.lexer);
  const double limit = conditions.limits.seconds;
  const std::vector<std::uint64_t> knobs = markedKnobs(tokens);
  /// The largest setting that has compiled, with its time and the times on the way to it.
  struct Progress {
    Setting setting;
    double seconds = 0;
    std::string times;
  };
  // The tests have shown that here the slow step outlasts those before it.
  const Progress tested{{knobs.empty() ? 0 : knobs.front() * slowAt}};
  Progress reached = tested;
  Way way = knobs.empty() ? Way::Copies : Way::Count;
  log::info("Raising a count in the repro until it passes the limit");
  for (unsigned factor = firstFactor, step = 0; step < mostSteps; ++step) {
    if (hurried && stopwatch.seconds() > limitsWhenHurried * limit)
      break;
    const Setting tried = reached.setting.raised(way, factor);
    const std::string text = tried.appliedTo(tokens, *repro.language);
    const Observation seen = Replay(repro.command).run(text, conditions, runner);
    log::detail("  At {}: {:F1} s", tried.described(), seen.cpuSeconds);
    if (bug.isShownBy(seen, Build::Other))
      return Scaled{
          text, seen,
          formatted("The compile is slow rather than endless, and grows with a count in the repro:{} "
                    "over {:F0} s at {}. The slow step is that of the original, but the reason need "
                    "not be.",
                    reached.times, limit, tried.described())};
    const bool compiles = seen.result == Result::Compiles;
    if (compiles && seen.cpuSeconds > reached.seconds * leastGrowth) {
      reached = {tried, seen.cpuSeconds,
                 reached.times + formatted(" {:F1} s at {},", seen.cpuSeconds, tried.described())};
      factor = factorFor(reached.seconds, limit);
    } else if (way == Way::Count && compiles &&
               withMarkedKnobAt(tokens, 1, 0) != withMarkedKnobAt(tokens, 1, 1)) {
      way = Way::Loops;
    } else if (!compiles && factor >= 4 && !(seen.failure && seen.failure->kind == Kind::Hang)) {
      // The count is more than the code or the memory allows.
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
