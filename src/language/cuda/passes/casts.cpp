// Before:  static_cast<int *>(f(p))    reinterpret_cast<long>(a + b)
// After:   (int *)f(p)                 (long)(a + b)

#include "cushrink/language/cuda/token_passes.h"

namespace cushrink::passes {

Candidates simplifyCasts(const Tokens &tokens) {
  Candidates candidates;
  for (int at = 0; at < tokens.size(); ++at) {
    const int close =
        isOneOf(tokens[at], {"static_cast", "reinterpret_cast", "const_cast"}) ? tokens.angleEnd(at + 1) : -1;
    if (close < 0 || tokens[close] != ">" || tokens[close + 1] != "(")
      continue;
    const int end = tokens.partner(close + 1);
    if (end < 0 || isOneOf(tokens[end + 1], {"->", ".", "[", "("}))
      continue;
    Edits edits = {{tokens.span(at, at + 1), "("}, {tokens.span(close), ")"}};
    if (end == close + 3 || (tokens.opens(close + 3) && tokens.partner(close + 3) == end - 1))
      llvm::append_range(edits, Edits{erase(tokens.span(close + 1)), erase(tokens.span(end))});
    candidates.push_back({edits});
  }
  return candidates;
}

} // namespace cushrink::passes
