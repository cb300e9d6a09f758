// Before:  struct S { int a; S() : a(1) {} };  void log();  void f() { log(); }
// After:   struct S { S() {} };  void f() {}
// A declaration goes with its other declarations, and with the statements and initialisers that use it.

#include "../rewrite.h"

namespace cushrink::passes {
namespace {

using namespace clang;

void eraseFieldValues(Ast &ast, const FieldDecl *field, Edits &edits) {
  const Index &index = ast.index();
  if (const auto *record = dyn_cast<CXXRecordDecl>(field->getParent()))
    llvm::append_range(edits, eraseInitialisers(ast, record, [&](const CXXCtorInitializer &each) {
                         return each.getAnyMember() == field;
                       }));
  for (const Site &site : index.sites) {
    const auto *list = dyn_cast<InitListExpr>(site.node);
    const QualType type = list != nullptr ? typeAt(ast, site) : QualType();
    const auto *record = type.isNull() ? nullptr : type->getAsCXXRecordDecl();
    if (record == nullptr || record->getDefinition() == nullptr ||
        index.keyOf(record) != index.keyOf(field->getParent()))
      continue;
    const TokenRange braces = ast.tokens.within(site.span);
    const std::vector<TokenRange> items = ast.tokens.items(braces.first, braces.last);
    if (const unsigned position = record->getNumBases() + field->getFieldIndex(); position < items.size())
      edits.push_back(ast.tokens.eraseItem(items[position]));
  }
}

/// Adds the deletion of each statement that uses the declaration. False if something else uses it too.
bool eraseUsers(Ast &ast, const Decl *declaration, Edits &edits) {
  for (const Use &use : ast.index().usesOf(declaration)) {
    if (llvm::any_of(edits, [&](const Edit &edit) { return edit.span.contains(use.name); }))
      continue;
    const Site *statement = ast.index().statementAround(use.name);
    if (statement == nullptr || isa<ReturnStmt>(statement->node))
      return false;
    edits.push_back(erase(wholeStatement(ast, *statement)));
  }
  return true;
}

/// Whether uses could fall back on something else: another overload, the primary template, an implicit
/// member.
bool hasStandIn(const Decl *declaration, const llvm::StringMap<int> &namesakes) {
  const auto *named = dyn_cast<NamedDecl>(declaration);
  return named == nullptr || named->getIdentifier() == nullptr || namesakes.lookup(named->getName()) > 1;
}

} // namespace

Candidates removeDeclarations(Ast &ast) {
  llvm::StringMap<int> namesakes;
  for (const Unit &unit : ast.units())
    if (const auto *named =
            unit.declarations.empty() ? nullptr : dyn_cast<NamedDecl>(unwrapped(unit.declarations.back())))
      ++namesakes[named->getNameAsString()];
  Candidates candidates;
  for (const Unit &unit : llvm::reverse(ast.units())) {
    Edits edits = {erase(unit.span)};
    const Decl *declaration =
        unit.declarations.size() == 1 && !unit.isNamespace() ? unwrapped(unit.declarations.front()) : nullptr;
    if (const auto *field = dyn_cast_or_null<FieldDecl>(declaration))
      eraseFieldValues(ast, field, edits);
    const Edits alone = edits;
    if (declaration != nullptr)
      llvm::append_range(edits, eraseDeclarations(ast, declaration));
    const bool removable = declaration == nullptr || eraseUsers(ast, declaration, edits);
    if (removable)
      candidates.push_back({edits});
    if (declaration != nullptr && hasStandIn(declaration, namesakes) &&
        (!removable || edits.size() > alone.size() + 1))
      candidates.push_back({alone});
    // A class that is only pointed to needs no body.
    if (const auto *record = dyn_cast_or_null<CXXRecordDecl>(declaration); record != nullptr && !removable) {
      if (const auto body = ast.bodyOf(record)) {
        candidates.push_back({{erase(*body)}});
        candidates.push_back({{{*body, "{}"}}});
      }
    }
  }
  return candidates;
}

} // namespace cushrink::passes
