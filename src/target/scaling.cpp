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
  const Stopwatch stopwatch;
  const Tokens tokens(repro.text, repro.language->traits.lexer);
  for (const std::uint64_t knob : knobsIn(tokens, mostKnobs)) {
    log::info("The repro compiles in {:F1} s; raising its {} to pass the limit", seconds, knob);
    std::string growth = formatted(
        "The compile is slow, and its time grows with one number of the repro: {:F1} s at {}", seconds, knob);
    double last = seconds;
    std::uint64_t reached = knob;
    std::uint64_t factor = firstFactor;
    for (int step = 0; step < mostSteps && factor > 1; ++step) {
      if (hurried && stopwatch.seconds() > conditions.limits.seconds)
        return std::nullopt;
      const std::uint64_t value = reached * factor;
      const std::string text = applyEdits(repro.text, turnKnob(tokens, knob, value));
      const Observation seen = Replay(repro.command).run(text, conditions, runner);
      if (bug.isShownBy(seen, Build::Other))
        return Scaled{text, seen,
                      formatted("{}, and over {:F0} s at {}.", growth, conditions.limits.seconds, value)};
      // An earlier step may have passed the limit first.
      if (seen.result != Result::Compiles) {
        factor /= 2;
        continue;
      }
      if (seen.seconds < last * leastGrowth)
        break;
      reached = value;
      growth += formatted(", {:F1} s at {}", seen.seconds, value);
      last = seen.seconds;
      // Enough to pass the limit twice over, were the growth linear.
      factor = std::clamp<std::uint64_t>(std::llround(std::ceil(2 * conditions.limits.seconds / last)), 2,
                                         mostFactor);
    }
  }
  return std::nullopt;
}

} // namespace cushrink
