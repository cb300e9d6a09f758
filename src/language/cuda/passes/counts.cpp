// Before:  for (int i = 0; i < 24; ++i)
// After:   for (int i = 0; i < 96; ++i)      if with 12 the compile is no longer slow
// For a compile that is slow in proportion to its code: the higher count makes up for what is deleted next.

#include "cushrink/language/cuda/token_passes.h"
#include "cushrink/syntax/knobs.h"

namespace cushrink::passes {

Candidates raiseCounts(const Tokens &tokens) {
  // Each takes a test in every round, and the tests of a slow compile are dear.
  constexpr std::size_t mostKnobs = 4;
  constexpr std::uint64_t rise = 4;
  Candidates candidates;
  for (const std::uint64_t knob : knobsIn(tokens, mostKnobs))
    llvm::append_range(candidates,
                       Candidates{{turnKnob(tokens, knob, knob / 2)}, {turnKnob(tokens, knob, knob * rise)}});
  return candidates;
}

} // namespace cushrink::passes
