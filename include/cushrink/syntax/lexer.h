#pragma once

#include "cushrink/syntax/edit.h"

namespace cushrink {

enum class TokenKind : std::uint8_t { Word, Number, String, Punctuation, Directive };

struct Token {
  Span span;
  TokenKind kind;
  /// Positive if it opens a group, and the negative of that number if it closes one.
  std::int8_t bracket = 0;
};

/// The `bracket` of `(`, `[`, `{` and their partners; 0 for any other character. A language's own come after.
std::int8_t bracketOf(char c);
constexpr std::int8_t firstOwnBracket = 4;

/// How one language's text falls into tokens.
struct Lexer {
  /// Without comments.
  std::vector<Token> (*lex)(const std::string &text);
  /// The size of a text as cushrink reports it.
  std::size_t (*count)(const std::string &text);
  /// Whether the language, as against the program, gives the word its meaning.
  bool (*isReserved)(StringRef word);
};

/// The tokens of a simple language. `lengthAt` reads one from the start of the text that is left, or a
/// comment, for which it sets no kind. If it `hasDirectives`, a line that starts with `#` is one.
std::vector<Token> lexBy(StringRef text,
                         std::size_t (*lengthAt)(StringRef rest, std::optional<TokenKind> &kind),
                         bool hasDirectives = true);

} // namespace cushrink
