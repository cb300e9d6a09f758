// Before:  void f(int a<:2:>) <% %>
// After:   void f(int a[2]) { }
// The other passes match only the usual brackets.

#include "cushrink/language/cuda/token_passes.h"

#include <llvm/ADT/StringSwitch.h>

namespace cushrink::passes {

Candidates replaceDigraphs(const Tokens &tokens) {
  Edits edits;
  for (int at = 0; at < tokens.size(); ++at) {
    const StringRef bracket = llvm::StringSwitch<StringRef>(tokens[at])
                                  .Case("<%", "{")
                                  .Case("%>", "}")
                                  .Case("<:", "[")
                                  .Case(":>", "]")
                                  .Default("");
    if (!bracket.empty())
      edits.push_back({tokens.span(at), bracket.str()});
  }
  return edits.empty() ? Candidates() : Candidates{{edits}};
}

} // namespace cushrink::passes
