#include "cushrink/language/cuda/knobs.h"

#include <llvm/ADT/APInt.h>
#include <llvm/ADT/Sequence.h>
#include <llvm/ADT/SetVector.h>

namespace cushrink {
namespace {

/// A binary literal with a capital and a leading zero.
constexpr StringRef markPrefix = "0B0";

Edits respell(const Tokens &tokens, StringRef from, const std::string &to) {
  Edits edits;
  for (int at = 0; at < tokens.size(); ++at)
    if (tokens[at] == from)
      edits.push_back({tokens.span(at), to});
  return edits;
}

/// The `for` tokens of the loops that have the number in their heads.
llvm::SetVector<int> loopsBoundBy(const Tokens &tokens, StringRef number) {
  llvm::SetVector<int> loops;
  for (int at = 0; at < tokens.size(); ++at)
    if (tokens[at] == number && tokens[tokens.enclosing(at) - 1] == "for")
      loops.insert(tokens.enclosing(at) - 1);
  return loops;
}

int lastTokenOfStatement(const Tokens &tokens, int at) {
  while (tokens.is(at, TokenKind::Directive))
    ++at;
  if (tokens[at] == "{")
    return tokens.after(at) - 1;
  if (isOneOf(tokens[at], {"for", "while", "switch", "if"})) {
    const int last = lastTokenOfStatement(tokens, tokens.after(at + (tokens[at + 1] == "constexpr" ? 2 : 1)));
    return tokens[at] == "if" && tokens[last + 1] == "else" ? lastTokenOfStatement(tokens, last + 2) : last;
  }
  if (tokens[at] == "do")
    at = lastTokenOfStatement(tokens, at + 1) + 1;
  while (at < tokens.size() - 1 && tokens[at] != ";")
    at = tokens.after(at);
  return std::min(at, tokens.size() - 1);
}

/// Whether the token is the value in a declaration such as `constexpr std::size_t n = 5;`.
bool isInConstant(const Tokens &tokens, int at) {
  constexpr int nearest = 4, furthest = 6;
  return tokens[at - 1] == "=" && llvm::any_of(llvm::seq_inclusive(nearest, furthest), [&](int back) {
           return isOneOf(tokens[at - back], {"const", "constexpr"});
         });
}

/// A macro's argument cannot hold a directive.
std::string withPragmasAsOperators(const Tokens &tokens) {
  Edits edits;
  for (int at = 0; at < tokens.size(); ++at)
    if (StringRef pragma = tokens[at].trim(); pragma.consume_front("#pragma") && !pragma.contains('"'))
      edits.push_back({tokens.span(at), formatted("_Pragma(\"{}\")\n", pragma.trim())});
  return applyEdits(tokens.text(), edits);
}

} // namespace

std::vector<std::uint64_t> knobsIn(const Tokens &tokens, std::size_t most) {
  constexpr std::uint64_t leastCount = 2, mostCount = 1'000'000;
  // A library's text comes before the user's, and is full of large constants.
  constexpr int lastTokens = 3000;
  std::vector<std::pair<int, std::uint64_t>> found;
  for (int at = 0; at < tokens.size(); ++at) {
    std::uint64_t value = 0;
    if (tokens[at].getAsInteger(10, value) || value < leastCount || value > mostCount)
      continue;
    const bool bounds = isOneOf(tokens[at - 1], {"<", "<=", "!="}) || tokens[at + 1] == ">";
    if (bounds || (isOneOf(tokens[at - 1], {"=", ","}) && isOneOf(tokens[at + 1], {";", ",", "}"})))
      found.emplace_back(
          (bounds || isInConstant(tokens, at) ? 2 : 0) + (tokens.size() - at < lastTokens ? 1 : 0), value);
  }
  llvm::sort(found, std::greater<>());
  const llvm::SetVector<std::uint64_t> distinct(llvm::from_range, llvm::make_second_range(found));
  return distinct.getArrayRef().take_front(most).vec();
}

Edits turnKnob(const Tokens &tokens, std::uint64_t knob, std::uint64_t value) {
  return respell(tokens, std::to_string(knob), std::to_string(value));
}

std::string markedSpelling(std::uint64_t knob) {
  return markPrefix.str() + llvm::toString(llvm::APInt(64, knob), 2, /*Signed=*/false);
}

Edits markKnob(const Tokens &tokens, std::uint64_t knob, std::uint64_t value) {
  return respell(tokens, std::to_string(knob), markedSpelling(value));
}

std::vector<std::uint64_t> markedKnobs(const Tokens &tokens) {
  llvm::SetVector<std::uint64_t> values;
  for (int at = 0; at < tokens.size(); ++at)
    if (std::uint64_t value = 0; tokens[at].starts_with(markPrefix) && !tokens[at].getAsInteger(0, value) &&
                                 tokens[at] == markedSpelling(value))
      values.insert(value);
  return values.getArrayRef().vec();
}

std::string withMarkedKnobAt(const Tokens &tokens, std::uint64_t value, unsigned doublings) {
  const std::string marked = markedSpelling(markedKnobs(tokens).front());
  Edits edits = respell(tokens, marked, std::to_string(value));
  const llvm::SetVector<int> loops = loopsBoundBy(tokens, marked);
  for (const int loop : loops) {
    // A compiler unrolls a short loop unasked, and a long one not.
    const std::string opening = llvm::join(Words(doublings, "TWICE("), "");
    edits.push_back(tokens[loop - 1].starts_with("#pragma")
                        ? insert(tokens.span(loop - 1).begin, doublings > 0 ? opening + "\n" : "")
                        : insert(tokens.span(loop).begin, opening + "\n#pragma unroll\n"));
    edits.push_back(insert(tokens.span(lastTokenOfStatement(tokens, loop)).end, std::string(doublings, ')')));
  }
  std::string text = appliedInOrder(tokens.text(), std::move(edits));
  if (doublings == 0 || loops.empty())
    return text;
  return "#define TWICE(...) __VA_ARGS__ __VA_ARGS__\n\n" +
         withPragmasAsOperators(Tokens(text, tokens.lexer()));
}

std::string withCopies(const Tokens &tokens, unsigned doublings) {
  if (doublings == 0)
    return tokens.text();
  const std::string text = withPragmasAsOperators(tokens);
  const Tokens plain(text, tokens.lexer());
  int first = 0;
  while (plain.is(first, TokenKind::Directive))
    ++first;
  const std::size_t code = plain.span(first).begin;
  return text.substr(0, code) +
         "#define COPIES(...) namespace first { __VA_ARGS__ } namespace second { __VA_ARGS__ }\n\n" +
         llvm::join(Words(doublings, "COPIES("), "") + "\n" + text.substr(code) + "\n" +
         std::string(doublings, ')') + "\n";
}

} // namespace cushrink
