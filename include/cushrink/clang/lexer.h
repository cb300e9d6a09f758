#pragma once

#include "cushrink/syntax/edit.h"

namespace cushrink {

enum class TokenKind : std::uint8_t { Word, Number, String, Punctuation, Directive };

struct Token {
  Span span;
  TokenKind kind;
};

/// C++ tokens, without comments. A directive is one token, and so is the `<<<` of a launch; `>>` is two,
/// since it mostly closes two template argument lists. Serves for PTX too.
std::vector<Token> lex(const std::string &text);

/// The size of a text as cushrink reports it: its C++ tokens, those of directives included.
std::size_t countTokens(const std::string &text);

/// Whether C++ or its GNU dialect reserves the word.
bool isKeyword(StringRef word);

} // namespace cushrink
