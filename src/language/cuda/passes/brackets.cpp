// Before:  f(a + b)
// After:   f()      or      f      or      a + b
// Likewise for [ ], { } and < >.

#include "cushrink/language/cuda/token_passes.h"

namespace cushrink::passes {

Candidates simplifyBrackets(const Tokens &tokens) {
  Candidates candidates;
  for (int at = 0; at < tokens.size(); ++at) {
    const int close = std::max(tokens.partner(at), tokens.angleEnd(at));
    const StringRef before = tokens[at - 1];
    if (close <= at || tokens[at] == "<<<" ||
        isOneOf(before, {"if", "switch", "while", "for", "asm", "__attribute__"}))
      continue;
    const bool named = tokens.isName(at - 1);
    // A function's own brackets: without them nothing is left that compiles.
    const bool definesFunction =
        (tokens[at] == "(" && named && tokens[close + 1] == "{") || (tokens[at] == "{" && before == ")");
    if (close > at + 1)
      candidates.push_back({{erase(tokens.span(at + 1, close - 1))}});
    if (definesFunction)
      continue;
    candidates.push_back({{erase(tokens.span(before == "template" ? at - 1 : at, close))}});
    if (close > at + 1)
      candidates.push_back({{erase(tokens.span(named ? at - 1 : at, at)), erase(tokens.span(close))}});
  }
  return candidates;
}

} // namespace cushrink::passes
