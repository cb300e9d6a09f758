// Before:  int a; int b;
// After:   int a, b;

#include "cushrink/language/cuda/token_passes.h"

namespace cushrink::passes {

Candidates mergeDeclarations(const Tokens &tokens) {
  const auto declares = [&](int at) {
    return isOneOf(tokens[at - 1], {"", ";", "{", "}"}) && tokens.is(at, TokenKind::Word) &&
           !isOneOf(tokens[at], {"struct", "class", "union", "goto", "return"}) && tokens.isName(at + 1) &&
           tokens[at + 2] == ";";
  };
  Candidates candidates;
  for (int at = 0; at < tokens.size(); ++at)
    if (declares(at) && declares(at + 3) && tokens[at] == tokens[at + 3])
      candidates.push_back({{{tokens.span(at + 2, at + 3), ","}}});
  return candidates;
}

} // namespace cushrink::passes
