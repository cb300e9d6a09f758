// Before:  #pragma unroll
//          #if A \n x \n #else \n y \n #endif
// After:   (nothing), and x or y alone

#include "cushrink/language/cuda/token_passes.h"

namespace cushrink::passes {

Candidates removeDirectives(const Tokens &tokens) {
  Candidates candidates;
  std::vector<std::vector<int>> conditionals;
  for (int at = 0; at < tokens.size(); ++at) {
    // cushrink's own pragmas say which file of a link error the code below belongs to.
    if (!tokens.is(at, TokenKind::Directive) || tokens[at].starts_with("#pragma cushrink"))
      continue;
    const StringRef name = tokens[at].drop_front().ltrim();
    if (name.starts_with("if"))
      conditionals.emplace_back();
    if (conditionals.empty() || !startsWithAny(name, {"if", "el", "endif"})) {
      candidates.push_back({{erase(tokens.span(at))}});
      continue;
    }
    conditionals.back().push_back(at);
    if (!name.starts_with("endif"))
      continue;
    const std::vector<int> lines = conditionals.back();
    conditionals.pop_back();
    candidates.push_back({{erase(tokens.span(lines.front(), at))}});
    for (std::size_t kept = 0; kept + 1 < lines.size(); ++kept)
      candidates.push_back(
          {{erase(tokens.span(lines.front(), lines[kept])), erase(tokens.span(lines[kept + 1], at))}});
  }
  return candidates;
}

} // namespace cushrink::passes
