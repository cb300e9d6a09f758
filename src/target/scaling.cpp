#include "cushrink/target/scaling.h"

#include "cushrink/compiler/replay.h"
#include "cushrink/system/log.h"

#include <cmath>
#include <set>

namespace cushrink {

std::optional<Scaled> scaleUp(const Repro &repro, double seconds, const Bug &bug,
                              const Conditions &conditions, const Runner &runner) {
  constexpr std::uint64_t leastCount = 4, mostCount = 1'000'000;
  constexpr std::size_t mostKnobs = 3;
  constexpr int mostSteps = 4;
  // Doubling a number that matters adds at least this much, start-up included.
  constexpr double leastGrowth = 1.3;
  const Tokens tokens(repro.text, repro.language->traits.lexer);
  std::set<std::uint64_t, std::greater<>> knobs;
  for (int at = 0; at < tokens.size(); ++at)
    if (std::uint64_t value = 0;
        !tokens[at].getAsInteger(10, value) && value >= leastCount && value <= mostCount)
      knobs.insert(value);
  for (const std::uint64_t knob : llvm::make_range(
           knobs.begin(),
           std::next(knobs.begin(), static_cast<std::ptrdiff_t>(std::min(knobs.size(), mostKnobs))))) {
    log::info("The repro compiles in {:F1} s; raising its {} to pass the limit", seconds, knob);
    std::string growth = formatted(
        "The compile is slow, and its time grows with one number of the repro: {:F1} s at {}", seconds, knob);
    double last = seconds;
    std::uint64_t value = knob;
    std::uint64_t factor = 2;
    for (int step = 0; step < mostSteps; ++step) {
      value *= factor;
      Edits edits;
      for (int at = 0; at < tokens.size(); ++at)
        if (tokens[at] == std::to_string(knob))
          edits.push_back({tokens.span(at), std::to_string(value)});
      const std::string text = applyEdits(repro.text, edits);
      const Observation seen = Replay(repro.command).run(text, conditions, runner);
      if (bug.isShownBy(seen, Build::Other))
        return Scaled{text, seen,
                      formatted("{}, and over {:F0} s at {}.", growth, conditions.limits.seconds, value)};
      if (seen.result != Result::Compiles || seen.seconds < last * leastGrowth)
        break;
      growth += formatted(", {:F1} s at {}", seen.seconds, value);
      last = seen.seconds;
      // Enough to pass the limit twice over, were the growth linear.
      factor = std::max<std::uint64_t>(2, std::llround(std::ceil(2 * conditions.limits.seconds / last)));
    }
  }
  return std::nullopt;
}

} // namespace cushrink
