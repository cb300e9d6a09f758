// Before:  class A : private B { protected: int x; };
// After:   struct A : B { int x; };
// Other passes can then use any member from anywhere.

#include "cushrink/language/cuda/token_passes.h"

namespace cushrink::passes {

Candidates openAccess(const Tokens &tokens) {
  Edits edits;
  std::vector<int> parameterListEnds;
  for (int at = 0; at < tokens.size(); ++at) {
    while (!parameterListEnds.empty() && parameterListEnds.back() < at)
      parameterListEnds.pop_back();
    if (tokens[at] == "template")
      parameterListEnds.push_back(tokens.angleEnd(at + 1));
    else if (isOneOf(tokens[at], {"public", "protected", "private"}))
      edits.push_back(erase(tokens.span(at, tokens[at + 1] == ":" ? at + 1 : at)));
    else if (tokens[at] == "class" && parameterListEnds.empty() && tokens[at - 1] != "enum")
      edits.push_back({tokens.span(at), "struct"});
  }
  return edits.empty() ? Candidates() : Candidates{{edits}};
}

} // namespace cushrink::passes
