#include "cushrink/syntax/comments.h"
// Before:  int a; // counter
// After:   int a;

namespace cushrink::passes {

Candidates removeComments(const Tokens &tokens) {
  Candidates candidates;
  for (int at = 0; at <= tokens.size(); ++at) {
    const Span gap{tokens.span(at - 1).end, tokens.span(at).begin};
    if (!tokens.textOf(gap).trim().empty())
      candidates.push_back({{{gap, tokens.textOf(gap).contains('\n') ? "\n" : " "}}});
  }
  return candidates;
}

} // namespace cushrink::passes
