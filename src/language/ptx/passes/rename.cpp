// Before:  .entry _Z10scale_gatePji(.param .u64 _Z10scale_gatePji_param_0)
// After:   .entry k0(.param .u64 v1)

#include "cushrink/language/ptx/passes.h"
#include "cushrink/language/ptx/statements.h"

#include <llvm/ADT/MapVector.h>

namespace cushrink::passes {

Candidates renamePtx(const Tokens &tokens) {
  llvm::MapVector<StringRef, std::vector<int>> symbols;
  for (const ptx::Statement &statement : ptx::parse(tokens)) {
    TokenRange range = statement.range;
    if (statement.kind == ptx::StatementKind::Heading || statement.kind == ptx::StatementKind::Scope)
      continue;
    if (statement.kind == ptx::StatementKind::Function)
      range.last = tokens.partner(range.last);
    if (statement.kind == ptx::StatementKind::Instruction)
      range.first = statement.operands.empty() ? range.last : statement.operands.front().first;
    for (int at = range.first; at <= range.last; ++at)
      if (tokens.is(at, TokenKind::Word) && !isOneOf(tokens[at - 1], {".", "%", "::"}) && tokens[at] != "_")
        symbols[tokens[at]].push_back(at);
  }
  Candidates candidates;
  int number = 0;
  for (const auto &[symbol, places] : symbols) {
    std::string name;
    do
      name = formatted("{}{}", tokens[places.front() + 1] == "(" ? "k" : "v", number++);
    while (symbols.contains(name));
    candidates.emplace_back();
    for (const int at : places)
      candidates.back().edits.push_back({tokens.span(at), name});
  }
  return candidates;
}

} // namespace cushrink::passes
