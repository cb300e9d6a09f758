// Before:  for (int i = 0; i < 4000; ++i)
// After:   for (int i = 0; i < 500; ++i)
// For a compile that is slow in proportion to a number: every later test is cheaper.

#include "cushrink/language/cuda/token_passes.h"

#include <map>

namespace cushrink::passes {

Candidates lowerCounts(const Tokens &tokens) {
  constexpr std::uint64_t leastCount = 64, mostCount = 1'000'000;
  std::map<std::uint64_t, std::vector<int>, std::greater<>> counts;
  for (int at = 0; at < tokens.size(); ++at)
    if (std::uint64_t value = 0;
        !tokens[at].getAsInteger(10, value) && value >= leastCount && value <= mostCount)
      counts[value].push_back(at);
  Candidates candidates;
  for (const auto &[value, places] : counts)
    for (const unsigned divisor : {8, 4, 2}) {
      Edits &edits = candidates.emplace_back().edits;
      for (const int at : places)
        edits.push_back({tokens.span(at), std::to_string(value / divisor)});
    }
  // Each test of a slow compile is dear, and the largest numbers are the likeliest to be the cause.
  constexpr std::size_t mostCandidates = 6;
  candidates.resize(std::min(candidates.size(), mostCandidates));
  return candidates;
}

} // namespace cushrink::passes
