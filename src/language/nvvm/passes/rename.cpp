// Before:  define void @grade_frame(%struct.Grade* %settings) { curve: ... }
// After:   define void @g0(%v1* %v2) { v3: ... }

#include "cushrink/language/nvvm/module.h"
#include "cushrink/language/nvvm/nvvm.h"
#include "cushrink/language/nvvm/passes.h"

#include <llvm/ADT/MapVector.h>

#include <map>

namespace cushrink::passes {

Candidates renameIr(const Tokens &tokens) {
  llvm::MapVector<std::string, std::vector<int>, std::map<std::string, unsigned>> places;
  for (int at = 0; at < tokens.size(); ++at)
    if (nvvmLanguage()->isAuthorsName(tokens, at))
      places[(startsWithAny(tokens[at], {"%", "@", "$", "!"}) ? "" : "%") + tokens[at].str()].push_back(at);
  Candidates candidates;
  int number = 0;
  for (const auto &[old, mentions] : places) {
    std::string name;
    do
      name = formatted("{}{}{}", old.front(), old.front() == '@' ? "g" : "v", number++);
    while (places.contains(name));
    candidates.emplace_back();
    for (const int at : mentions)
      candidates.back().edits.push_back({tokens.span(at), tokens[at] == old ? name : name.substr(1)});
  }
  return candidates;
}

} // namespace cushrink::passes
