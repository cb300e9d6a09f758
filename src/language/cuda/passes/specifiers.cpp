// Before:  [[nodiscard]] static __host__ __device__ int f() const noexcept(true);
// After:   __device__ int f();
// A word goes everywhere at once, since declarations and definitions must agree, and then one place at a
// time.

#include "cushrink/language/cuda/keywords.h"
#include "cushrink/language/cuda/token_passes.h"

namespace cushrink::passes {
namespace {

/// The last token of the specifier that starts here; -1 if none does.
int specifierEnd(const Tokens &tokens, int at) {
  const StringRef word = tokens[at];
  if (word == "[" && tokens[at + 1] == "[")
    return tokens.partner(at);
  if (word == "this" && tokens[at + 1] == "->")
    return at + 1;
  if (word == "::" && !tokens.isName(at - 1) && !isOneOf(tokens[at - 1], {">", ")"}))
    return at;
  if (!tokens.is(at, TokenKind::Word))
    return -1;
  if (takesArguments(word) || isOneOf(word, {"__attribute__", "alignas", "noexcept", "throw", "explicit"}))
    return tokens[at + 1] == "(" ? tokens.partner(at + 1) : at;
  if (word == "extern" && tokens.is(at + 1, TokenKind::String) && tokens[at + 2] != "{")
    return at + 1;
  const bool plain =
      isOneOf(word, {"const", "constexpr", "consteval", "inline", "__inline__", "__inline", "static",
                     "extern", "volatile", "__volatile__", "mutable", "virtual", "override", "final",
                     "__restrict__", "__restrict", "__extension__", "signed", "register"});
  const bool dependentName = word == "typename" && isOneOf(tokens[at + 2], {"::", "<"});
  return plain || dependentName || (isCudaKeyword(word) && word != "__global__") ? at : -1;
}

} // namespace

Candidates removeSpecifiers(const Tokens &tokens) {
  std::map<StringRef, Edits> places;
  for (int at = 0; at < tokens.size(); ++at) {
    const int last = specifierEnd(tokens, at);
    if (last < at)
      continue;
    const StringRef attribute = tokens[at] == "[" ? tokens[at + 2] : tokens[at + 3];
    places[isOneOf(tokens[at], {"[", "__attribute__"}) ? attribute : tokens[at]].push_back(
        erase(tokens.span(at, last)));
  }
  Candidates candidates;
  for (const Edits &everywhere : llvm::make_second_range(places))
    if (everywhere.size() > 1)
      candidates.push_back({everywhere});
  for (const Edits &everywhere : llvm::make_second_range(places))
    for (const Edit &one : everywhere)
      candidates.push_back({{one}});
  return candidates;
}

} // namespace cushrink::passes
