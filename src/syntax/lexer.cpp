#include "cushrink/syntax/lexer.h"

namespace cushrink {

std::int8_t bracketOf(char c) {
  const std::size_t place = StringRef("}]) ([{").find(c);
  return static_cast<std::int8_t>(place == StringRef::npos ? 0 : static_cast<int>(place) - 3);
}

std::vector<Token> lexBy(StringRef text, std::size_t (*lengthAt)(StringRef, std::optional<TokenKind> &),
                         bool hasDirectives) {
  std::vector<Token> tokens;
  for (StringRef rest = text.ltrim(); !rest.empty(); rest = rest.ltrim()) {
    const auto begin = static_cast<Offset>(text.size() - rest.size());
    const bool isDirective = hasDirectives && rest.front() == '#' && (begin == 0 || text[begin - 1] == '\n');
    std::optional<TokenKind> kind = isDirective ? std::optional(TokenKind::Directive) : std::nullopt;
    const auto length = static_cast<Offset>(
        std::clamp<std::size_t>(isDirective ? rest.find('\n') : lengthAt(rest, kind), 1, rest.size()));
    if (kind)
      tokens.push_back({{begin, begin + length}, *kind, bracketOf(rest.front())});
    rest = rest.drop_front(length);
  }
  return tokens;
}

} // namespace cushrink
