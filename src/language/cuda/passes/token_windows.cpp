// Before:  unsigned long a = b * 2;
// After:   long a = b;
// Any run of up to four tokens whose brackets balance. Few succeed, so this is for small texts only.

#include "cushrink/language/cuda/token_passes.h"

namespace cushrink::passes {
namespace {

/// Rules out the deletions that leave two tokens side by side as no C++ has them.
bool canMeet(const Tokens &tokens, int left, int right) {
  const auto isValue = [&](int at) {
    return tokens.is(at, TokenKind::Number) || tokens.is(at, TokenKind::String);
  };
  const StringRef before = tokens[left];
  const StringRef after = tokens[right];
  const bool wantsOperand = isOneOf(
      before, {"=", "+", "-", "/", "%", "==", "!=", "+=", "?", "||", ".", "->", "::", "case", "goto"});
  const bool opensList = isOneOf(before, {"", "(", "[", "{", ",", ";", "}"});
  const bool continuesOperand = isOneOf(after, {"=", "/", "%", "==", "!=", "+=", "?", "||", ".", "->"});
  if ((wantsOperand || opensList) && (continuesOperand || (after == "," && before != "}")))
    return false;
  if (wantsOperand && isOneOf(after, {")", "]", ";", "}", ":"}))
    return false;
  if (after == "}" || after.empty())
    return isOneOf(before, {";", "{", "}", "", ":"}) || !tokens.is(left, TokenKind::Word) ||
           tokens[right + 1] == ";";
  return !(before == "," && after == ")") &&
         !(isValue(left) && (isValue(right) || tokens.is(right, TokenKind::Word))) &&
         !(isValue(right) && (tokens.isName(left) || isOneOf(before, {")", "]"})));
}

} // namespace

Candidates removeTokens(const Tokens &tokens) {
  constexpr int widest = 4;
  Candidates candidates;
  for (int first = 0; first < tokens.size(); ++first) {
    // nvcc lets `<<<1>>>` through, but no reader would.
    if (tokens[first - 1] == "<<<" && tokens.opens(first - 1))
      first = tokens.after(first - 1);
    int mustReach = first;
    for (int last = first; last < std::min(first + widest, tokens.size()); ++last) {
      if (tokens.partner(last) >= 0 && tokens.partner(last) < first)
        break;
      mustReach = std::max(mustReach, tokens.partner(last));
      const bool endsStatement =
          tokens[last] == ";" && !isOneOf(tokens[first - 1], {";", "{", "}", "", ":", ")"});
      if (last >= mustReach && !endsStatement && canMeet(tokens, first - 1, last + 1))
        candidates.push_back({{erase(tokens.span(first, last))}});
    }
  }
  return candidates;
}

} // namespace cushrink::passes
