// Before:  kernel<<<grid(n), 256, 0, stream>>>(a);
// After:   kernel<<<1, 1>>>(a);

#include "cushrink/language/cuda/token_passes.h"

namespace cushrink::passes {

Candidates simplifyLaunches(const Tokens &tokens) {
  Candidates candidates;
  for (int at = 0; at < tokens.size(); ++at)
    if (tokens[at] == "<<<" && tokens.partner(at) > at + 3)
      candidates.push_back({{{tokens.span(at + 1, tokens.partner(at) - 3), "1, 1"}}});
  return candidates;
}

} // namespace cushrink::passes
