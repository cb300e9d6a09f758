// Before:  for (int i = 0; i < 24; ++i)
// After:   for (int i = 0; i < 96; ++i)      if with 12 the compile is no longer slow
// For a compile that is slow in proportion to its code: the higher count makes up for what is deleted next.
// While the tests are dear, the count is lowered instead.

#include "cushrink/language/cuda/token_passes.h"
#include "cushrink/syntax/knobs.h"

namespace cushrink::passes {
namespace {

/// Each takes a test in every round, and the tests of a slow compile are dear.
constexpr std::size_t mostKnobs = 4;
constexpr std::uint64_t turn = 4;

} // namespace

Candidates raiseCounts(const Tokens &tokens) {
  Candidates candidates;
  for (const std::uint64_t knob : knobsIn(tokens, mostKnobs))
    for (const std::uint64_t rise : {turn, turn / 2})
      llvm::append_range(
          candidates, Candidates{{turnKnob(tokens, knob, knob / 2)}, {turnKnob(tokens, knob, knob * rise)}});
  return candidates;
}

Candidates lowerCounts(const Tokens &tokens) {
  Candidates candidates;
  for (const std::uint64_t knob : knobsIn(tokens, mostKnobs))
    if (knob >= 2 * turn)
      candidates.push_back({turnKnob(tokens, knob, knob / turn)});
  return candidates;
}

} // namespace cushrink::passes
