// Before:  struct A { int x; };  struct B { A a; };
// After:   struct B { struct { int x; } a; };
// A class that only one member or variable has needs no name.

#include "../rewrite.h"

namespace cushrink::passes {

using namespace clang;

Candidates defineInPlace(Ast &ast) {
  const Tokens &tokens = ast.tokens;
  Candidates candidates;
  for (const Decl *declaration : ast.index().declarations) {
    const auto *record = dyn_cast<CXXRecordDecl>(declaration);
    if (record == nullptr || record->getIdentifier() == nullptr || record->isTemplated() ||
        !record->isThisDeclarationADefinition())
      continue;
    const std::vector<int> mentions = mentionsOf(ast, record->getName());
    const auto body = ast.bodyOf(record);
    Edits edits = eraseDeclarations(ast, record);
    if (mentions.size() != 2 || !body || edits.empty() || !tokens.isName(mentions.back() + 1) ||
        !isOneOf(tokens[mentions.back() + 2], {";", "{", "=", "["}) ||
        body->contains(tokens.span(mentions.back())))
      continue;
    const Span use = tokens.span(mentions.back());
    edits.push_back(insert(use.begin, record->getKindName().str() + " "));
    edits.push_back({use, ast.textOf(*body).str(), EditKind::Plain, body->begin});
    candidates.push_back({edits});
  }
  return candidates;
}

} // namespace cushrink::passes
