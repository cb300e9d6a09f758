// Before:  class A : private B { protected: int x; };
// After:   struct A : B { int x; };
// Other passes can then use any member from anywhere.

#include "cushrink/language/cuda/token_passes.h"

namespace cushrink::passes {

Candidates openAccess(const Tokens &tokens) {
  Edits edits;
  const auto isParameter = [&](int at) {
    return isOneOf(tokens[at + (tokens.is(at + 1, TokenKind::Word) ? 2 : 1)], {",", ">", "=", "..."});
  };
  for (int at = 0; at < tokens.size(); ++at) {
    if (isOneOf(tokens[at], {"public", "protected", "private"}))
      edits.push_back(erase(tokens.span(at, tokens[at + 1] == ":" ? at + 1 : at)));
    else if (tokens[at] == "class" && tokens[at - 1] != "enum" && !isParameter(at))
      edits.push_back({tokens.span(at), "struct"});
  }
  return edits.empty() ? Candidates() : Candidates{{edits}};
}

} // namespace cushrink::passes
