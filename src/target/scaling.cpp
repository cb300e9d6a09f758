#include "cushrink/target/scaling.h"

#include "cushrink/compiler/replay.h"
#include "cushrink/syntax/knobs.h"
#include "cushrink/system/log.h"
#include "cushrink/system/stopwatch.h"

#include <cmath>

namespace cushrink {

std::optional<Scaled> scaleUp(const Repro &repro, double seconds, const Bug &bug,
                              const Conditions &conditions, bool hurried, const Runner &runner) {
  constexpr std::size_t mostKnobs = 4;
  constexpr int mostSteps = 8;
  constexpr std::uint64_t firstFactor = 4, mostFactor = 8;
  // Doubling a number that matters adds at least this much, start-up included.
  constexpr double leastGrowth = 1.3;
  // After a stop. Giving up leaves the unreduced text, whose check takes a whole limit too.
  constexpr double limitsWhenHurried = 2;
  const Stopwatch stopwatch;
  const Lexer &lexer = repro.language->traits.lexer;
  // What one number has gained is kept for the next, since a compiler unrolls a loop only so far.
  std::string reachedText = repro.text;
  std::string growth =
      formatted("The compile is slow, and its time grows with the repro's numbers: {:F1} s", seconds);
  for (const std::uint64_t knob : knobsIn(Tokens(repro.text, lexer), mostKnobs)) {
    log::info("The repro compiles in {:F1} s; raising its {} to pass the limit", seconds, knob);
    const std::string base = reachedText;
    const Tokens tokens(base, lexer);
    std::uint64_t reached = knob;
    std::uint64_t factor = firstFactor;
    for (int step = 0; step < mostSteps && factor > 1; ++step) {
      if (hurried && stopwatch.seconds() > limitsWhenHurried * conditions.limits.seconds)
        return std::nullopt;
      const std::uint64_t value = reached * factor;
      const std::string text = applyEdits(base, turnKnob(tokens, knob, value));
      const Observation seen = Replay(repro.command).run(text, conditions, runner);
      log::detail("  At {}: {:F1} s", value, seen.seconds);
      if (bug.isShownBy(seen, Build::Other))
        return Scaled{text, seen,
                      formatted("{}, and over {:F0} s with {} raised to {}.", growth,
                                conditions.limits.seconds, knob, value)};
      // An earlier step may have passed the limit first, or the loop is no longer unrolled.
      if (seen.result != Result::Compiles || seen.seconds < seconds * leastGrowth) {
        factor /= 2;
        continue;
      }
      reached = value;
      reachedText = text;
      seconds = seen.seconds;
      growth += formatted(", {:F1} s with {} raised to {}", seconds, knob, value);
      // Enough to pass the limit twice over, were the growth linear.
      factor = std::clamp<std::uint64_t>(std::llround(std::ceil(2 * conditions.limits.seconds / seconds)), 2,
                                         mostFactor);
    }
  }
  return std::nullopt;
}

} // namespace cushrink
