// Before:  a b; c { d; e; }
// After:   a b;      or      c { e; }
// Declarations and statements as far as semicolons and braces show them.

#include "cushrink/language/cuda/token_passes.h"

namespace cushrink::passes {
namespace {

void addChunks(const Tokens &tokens, int first, int end, std::vector<Span> &spans) {
  for (int at = first; at < end; at = tokens.after(at)) {
    const int last = tokens.after(at) - 1;
    const bool endsBlock = tokens[last] == "}" && !isOneOf(tokens[last + 1], {";", ",", "{", "else"});
    if (at == first && tokens.is(at, TokenKind::Directive)) {
      ++first;
    } else if (tokens[at] == ";" || endsBlock) {
      spans.push_back(tokens.span(first, last));
      first = last + 1;
    }
  }
}

} // namespace

Candidates removeChunks(const Tokens &tokens) {
  std::vector<Span> spans;
  addChunks(tokens, 0, tokens.size(), spans);
  for (int at = 0; at < tokens.size(); ++at)
    if (tokens[at] == "{" && tokens.opens(at))
      addChunks(tokens, at + 1, tokens.partner(at), spans);
  // Last first, so that uses go before what they use.
  llvm::sort(spans, [](Span a, Span b) { return a.end > b.end; });
  Candidates candidates;
  for (const Span span : spans)
    candidates.push_back({{erase(span)}});
  return candidates;
}

} // namespace cushrink::passes
