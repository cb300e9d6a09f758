#include "cushrink/syntax/tokens.h"

namespace cushrink {

Tokens::Tokens(std::string text, const Lexer &lexer, const StopRequest *stop)
    : lexer_(&lexer), stop_(stop), text_(std::move(text)), tokens_(lexer.lex(text_)),
      partners_(tokens_.size(), -1) {
  std::vector<int> open;
  for (int at = 0; at < size(); ++at) {
    if (tokens_[at].bracket > 0) {
      open.push_back(at);
      bracketDepth_ = std::max(bracketDepth_, static_cast<int>(open.size()));
    } else if (!open.empty() && tokens_[open.back()].bracket == -tokens_[at].bracket) {
      partners_[at] = open.back();
      partners_[open.back()] = at;
      open.pop_back();
    }
  }
}

Span Tokens::span(int index) const {
  // A pass reads this many in about a millisecond.
  constexpr unsigned betweenLooks = 1 << 14;
  if (static thread_local unsigned reads = 0; ++reads % betweenLooks == 0 && stop_ != nullptr)
    stop_->throwIfMade();
  const auto edge = static_cast<Offset>(index < 0 ? 0 : text_.size());
  return holds(index) ? tokens_[index].span : Span{edge, edge};
}

bool Tokens::isName(int index) const {
  return is(index, TokenKind::Word) && !lexer_->isReserved((*this)[index]);
}

int Tokens::indexAt(Offset offset) const {
  return static_cast<int>(
      llvm::partition_point(tokens_, [&](const Token &token) { return token.span.end <= offset; }) -
      tokens_.begin());
}

TokenRange Tokens::within(Span span) const { return {indexAt(span.begin), indexAt(span.end) - 1}; }

int Tokens::angleEnd(int index) const {
  // Bounds the work on a long row of comparisons; no real argument list is longer.
  constexpr int longestList = 2000;
  const auto startsList = [&](int at) {
    return (*this)[at] == "<" && is(at - 1, TokenKind::Word) && (*this)[at - 1] != "operator";
  };
  if (!startsList(index))
    return -1;
  int depth = 0;
  for (int at = index, seen = 0; at < size() && seen < longestList; at = after(at), ++seen) {
    if (startsList(at))
      ++depth;
    else if ((*this)[at] == ">" && --depth == 0)
      return at;
    else if (isOneOf((*this)[at], {";", ")", "]", "}"}))
      break;
  }
  return -1;
}

int Tokens::enclosing(int index) const {
  for (int at = index - 1; at >= 0; at = (partner(at) >= 0 ? partner(at) : at) - 1)
    if (opens(at))
      return at;
  return -1;
}

std::vector<TokenRange> Tokens::items(int open, int close) const {
  std::vector<TokenRange> found;
  int first = open + 1;
  for (int at = first; at < close;) {
    if ((*this)[at] == ",") {
      if (at > first)
        found.push_back({first, at - 1});
      first = at + 1;
    }
    const int angle = angleEnd(at);
    at = angle > at && angle < close ? angle + 1 : after(at);
  }
  if (first < close)
    found.push_back({first, close - 1});
  return found;
}

Edit Tokens::eraseItem(TokenRange item) const {
  return {span(item.first, item.last + ((*this)[item.last + 1] == "," ? 1 : 0)), "", EditKind::ListItem};
}

} // namespace cushrink
