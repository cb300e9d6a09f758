// Before:  __global__ void k(float *p) { *p /= 3; }                        int n = 24;
// After:   __global__ void k(float *p) { for (1 time) { *p /= 3; } }       int n = 24, marked;
// For a compile that is slow in proportion to its code: a marked knob, which the tests raise to make up for
// what is deleted. While the tests are dear, the text's own counts are lowered instead.

#include "cushrink/language/cuda/knobs.h"
#include "cushrink/language/cuda/token_passes.h"

namespace cushrink::passes {
namespace {

/// Each takes a test in every round, and the tests of a slow compile are dear.
constexpr std::size_t mostKnobs = 4;
/// A quarter of it is still a count.
constexpr std::uint64_t leastLowered = 8;

Edits repeatKernels(const Tokens &tokens) {
  Edits edits;
  for (int at = 0; at < tokens.size(); ++at) {
    if (tokens[at] != "__global__")
      continue;
    while (at < tokens.size() && !isOneOf(tokens[at], {"{", ";"}))
      at = tokens.after(at);
    if (tokens[at] != "{" || tokens.partner(at) <= at + 1)
      continue;
    edits.push_back(
        insert(tokens.span(at).end, formatted("\n#pragma unroll\nfor (int turn_ = 0; turn_ < {}; ++turn_) {{",
                                              markedSpelling(1))));
    edits.push_back(insert(tokens.span(tokens.partner(at)).begin, "}"));
  }
  return edits;
}

} // namespace

Candidates markCounts(const Tokens &tokens) {
  if (!markedKnobs(tokens).empty())
    return {};
  const std::vector<std::uint64_t> knobs = knobsIn(tokens, mostKnobs);
  // With a loop of our own, all of the text's loops can go. The proof runs it four times, so with a quarter
  // of the text's own count the tests stay as cheap as they are. Both ways edit that count, to exclude each
  // other.
  const Edits loops = repeatKernels(tokens);
  Candidates candidates;
  if (loops.empty() || knobs.empty() || knobs.front() < leastLowered)
    candidates.push_back({loops});
  else
    for (const std::uint64_t count : {knobs.front() / 4, knobs.front()}) {
      candidates.push_back({loops});
      llvm::append_range(candidates.back().edits, turnKnob(tokens, knobs.front(), count));
    }
  // Each test must cost twice what the text does as it stands, so a low count keeps them cheap.
  for (const std::uint64_t knob : knobs) {
    if (knob == knobs.front() && knob >= 4 * leastLowered)
      candidates.push_back({markKnob(tokens, knob, knob / 4)});
    candidates.push_back({markKnob(tokens, knob, knob)});
  }
  return candidates;
}

Candidates lowerCounts(const Tokens &tokens) {
  Candidates candidates;
  for (const std::uint64_t knob : knobsIn(tokens, mostKnobs))
    for (const std::uint64_t turn : {4, 2})
      if (knob >= leastLowered)
        candidates.push_back({turnKnob(tokens, knob, knob / turn)});
  return candidates;
}

} // namespace cushrink::passes
