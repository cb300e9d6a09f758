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

} // namespace

std::optional<Scaled> scaleUp(const Repro &repro, unsigned slowAt, const Bug &bug,
                              const Conditions &conditions, bool hurried, const Runner &runner) {
  constexpr int mostSteps = 10;
  // Doubling a number that matters adds at least this much, start-up included.
  constexpr double leastGrowth = 1.2;
  // After a stop. Giving up leaves the unreduced text, whose check takes a whole limit too.
  constexpr double limitsWhenHurried = 2;
  const Stopwatch stopwatch;
  const Tokens tokens(repro.text, repro.language->traits.lexer);
  const double limit = conditions.limits.seconds;
  struct Setting {
    std::uint64_t knob;
    unsigned doublings;
  };
  const auto describe = [](const Setting &setting) {
    return setting.doublings == 0
               ? std::to_string(setting.knob)
               : formatted("{} in each of {} loops", setting.knob, 1U << setting.doublings);
  };
  Setting reached{markedKnobs(tokens).front() * slowAt, 0};
  double seconds = 0;
  const bool canBeDoubled = withMarkedKnobAt(tokens, 1, 0) != withMarkedKnobAt(tokens, 1, 1);
  bool saturated = false;
  std::string growth = "The compile is slow rather than endless, and grows with a count in the repro:";
  log::info("Raising a count in the repro until it passes the limit");
  // The first run is well above the time that any compile takes to start.
  for (unsigned factor = 4, step = 0; step < mostSteps && factor > 1; ++step) {
    if (hurried && stopwatch.seconds() > limitsWhenHurried * limit)
      break;
    const Setting tried =
        saturated ? Setting{reached.knob, reached.doublings + std::countr_zero(std::bit_ceil(factor))}
                  : Setting{reached.knob * factor, 0};
    const std::string text = repro.language->format(withMarkedKnobAt(tokens, tried.knob, tried.doublings));
    const Observation seen = Replay(repro.command).run(text, conditions, runner);
    log::detail("  At {}: {:F1} s", describe(tried), seen.cpuSeconds);
    if (bug.isShownBy(seen, Build::Other))
      return Scaled{
          text, seen,
          formatted(
              "{} over {:F0} s at {}. The slow step is that of the original, but the reason need not be.",
              growth, limit, describe(tried))};
    if (seen.result == Result::Compiles && seen.cpuSeconds > seconds * leastGrowth) {
      reached = tried;
      seconds = seen.cpuSeconds;
      growth += formatted(" {:F1} s at {},", seconds, describe(tried));
      factor = factorFor(seconds, limit);
    } else if (seen.result == Result::Compiles && !saturated && canBeDoubled) {
      saturated = true;
    } else {
      // An earlier step has passed the limit first, or the count is more than the code allows.
      factor /= 2;
    }
  }
  return std::nullopt;
}

} // namespace cushrink
