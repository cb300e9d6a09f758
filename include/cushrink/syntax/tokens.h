#pragma once

#include "cushrink/process/stop.h"
#include "cushrink/syntax/lexer.h"

namespace cushrink {

/// The tokens from `first` to `last`, both included.
struct TokenRange {
  int first = 0;
  int last = -1;
  int size() const { return last - first + 1; }
};

/// Deeper nesting than this is refused before reduction starts.
constexpr int maximumBracketDepth = 2000;

/// A text with its tokens and matched brackets. Every method accepts an index that is out of range.
class Tokens {
public:
  /// With `stop`, whatever reads the tokens heeds that: `Stopped` is thrown soon after it is made.
  Tokens(std::string text, const Lexer &lexer, const StopRequest *stop = nullptr);

  const Lexer &lexer() const { return *lexer_; }

  const std::string &text() const { return text_; }
  StringRef textOf(Span span) const { return StringRef(text_).slice(span.begin, span.end); }
  int size() const { return static_cast<int>(tokens_.size()); }
  int bracketDepth() const { return bracketDepth_; }

  StringRef operator[](int index) const { return textOf(span(index)); }
  Span span(int index) const;
  Span span(TokenRange range) const { return {span(range.first).begin, span(range.last).end}; }
  Span span(int first, int last) const { return span(TokenRange{first, last}); }
  bool is(int index, TokenKind kind) const { return holds(index) && tokens_[index].kind == kind; }
  /// Whether the token is a word that the program chose, as against one that the language reserves.
  bool isName(int index) const;

  /// The first token that ends after the offset.
  int indexAt(Offset offset) const;
  TokenRange within(Span span) const;

  /// The other end of a bracketed group; -1 for any other token.
  int partner(int index) const { return holds(index) ? partners_[index] : -1; }
  bool opens(int index) const { return partner(index) > index; }
  /// The `>` of what looks like a template's `<`; -1 if it does not look so.
  int angleEnd(int index) const;
  /// The next token at the same depth: past the whole group if `index` opens one.
  int after(int index) const { return std::max(index, partner(index)) + 1; }
  /// The opening bracket of the innermost group around the token; -1 at the top.
  int enclosing(int index) const;

  /// The comma-separated items between two tokens.
  std::vector<TokenRange> items(int open, int close) const;
  /// Deletes an item together with the comma after it.
  Edit eraseItem(TokenRange item) const;

private:
  bool holds(int index) const { return index >= 0 && index < size(); }
  const Lexer *lexer_;
  const StopRequest *stop_;
  std::string text_;
  std::vector<Token> tokens_;
  std::vector<int> partners_;
  int bracketDepth_ = 0;
};

} // namespace cushrink
