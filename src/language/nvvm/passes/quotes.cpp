// Before:  br label %"B0"   B0:
// After:   br label %B0     B0:
// The other passes compare names by their spelling.

#include "cushrink/language/nvvm/passes.h"

namespace cushrink::passes {

Candidates unquoteIrNames(const Tokens &tokens) {
  Edits edits;
  for (int at = 0; at < tokens.size(); ++at) {
    const auto [sigil, quoted] = tokens[at].split('"');
    const StringRef name = quoted.rtrim('"');
    const bool isName = isOneOf(sigil, {"%", "@"}) || (sigil.empty() && tokens[at + 1] == ":");
    if (isName && !name.empty() && !llvm::isDigit(name.front()) &&
        llvm::all_of(name, [](char c) { return llvm::isAlnum(c) || c == '.' || c == '_'; }))
      edits.push_back({tokens.span(at), (sigil + name).str()});
  }
  return edits.empty() ? Candidates() : Candidates{{edits}};
}

} // namespace cushrink::passes
