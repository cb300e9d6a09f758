// Before:  f(a, b)    {1, 2}    S<int, 3>
// After:   f(a)       {2}       S<int>

#include "cushrink/language/cuda/token_passes.h"

namespace cushrink::passes {

Candidates removeListItems(const Tokens &tokens) {
  Candidates candidates;
  for (int at = 0; at < tokens.size(); ++at) {
    const int close = std::max(tokens.partner(at), tokens.angleEnd(at));
    if (close <= at || tokens[close - 1] == ";" || tokens[at] == "<<<")
      continue;
    if (const std::vector<TokenRange> items = tokens.items(at, close); items.size() > 1)
      for (const TokenRange item : llvm::reverse(items))
        candidates.push_back({{tokens.eraseItem(item)}});
  }
  return candidates;
}

} // namespace cushrink::passes
