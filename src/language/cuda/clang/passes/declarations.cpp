// Before:  struct S { int a; S() : a(1) {} };  void log();  void f() { log(); }
// After:   struct S { S() {} };  void f() {}
// A declaration goes with its other declarations, and with the statements and initialisers that use it.

#include "../rewrite.h"

namespace cushrink::passes {
namespace {

using namespace clang;

/// The braced lists, by the `keyOf` their class.
using Lists = std::map<Offset, std::vector<std::pair<const Site *, const CXXRecordDecl *>>>;

Lists listsIn(Ast &ast) {
  Lists lists;
  for (const Site &site : ast.index().sites) {
    const QualType type = isa<InitListExpr>(site.node) ? typeAt(ast, site) : QualType();
    if (const auto *record = type.isNull() ? nullptr : type->getAsCXXRecordDecl();
        record != nullptr && record->getDefinition() != nullptr)
      lists[ast.index().keyOf(record)].emplace_back(&site, record);
  }
  return lists;
}

void eraseFieldValues(Ast &ast, const FieldDecl *field, Lists &lists, Edits &edits) {
  if (const auto *record = dyn_cast<CXXRecordDecl>(field->getParent()))
    llvm::append_range(edits, eraseInitialisers(ast, record, [&](const CXXCtorInitializer &each) {
                         return each.getAnyMember() == field;
                       }));
  for (const auto &[site, record] : lists[ast.index().keyOf(field->getParent())]) {
    const TokenRange braces = ast.tokens.within(site->span);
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

/// Deletes the first `count` statements, and each later one that mentions a variable deleted before it.
Edits eraseDependents(const Ast &ast, llvm::ArrayRef<const Site *> statements, std::size_t count) {
  Edits edits;
  llvm::DenseSet<StringRef> gone;
  for (const Site *statement : statements) {
    if (edits.size() >= count && llvm::none_of(wordsIn(ast.textOf(statement->span)),
                                               [&](StringRef word) { return gone.contains(word); }))
      continue;
    edits.push_back(erase(wholeStatement(ast, *statement)));
    if (const auto *declares = dyn_cast<DeclStmt>(statement->node))
      for (const Decl *each : declares->decls())
        if (const auto *variable = dyn_cast<VarDecl>(each);
            variable != nullptr && variable->getIdentifier() != nullptr)
          gone.insert(variable->getName());
  }
  return edits;
}

/// In generated code each statement uses earlier ones, so that none can go alone. A few starting points are
/// enough.
void addLongBlocks(Ast &ast, Candidates &candidates) {
  constexpr std::size_t longBlock = 32;
  constexpr std::size_t startingPoints = 4;
  std::map<int, std::vector<const Site *>> blocks;
  for (const Site &site : ast.index().sites)
    if (isa_and_nonnull<CompoundStmt>(ast.index().parentOf(site)))
      blocks[site.parent].push_back(&site);
  for (const std::vector<const Site *> &block : llvm::make_second_range(blocks))
    for (std::size_t first = 0; block.size() >= longBlock && first < block.size();
         first += block.size() / startingPoints)
      for (const std::size_t count : {std::size_t{1}, block.size() / startingPoints + 1})
        candidates.push_back({eraseDependents(ast, llvm::ArrayRef(block).drop_front(first), count)});
}

} // namespace

Candidates removeDeclarations(Ast &ast) {
  llvm::StringMap<int> namesakes;
  for (const Unit &unit : ast.units())
    if (const auto *named =
            unit.declarations.empty() ? nullptr : dyn_cast<NamedDecl>(unwrapped(unit.declarations.back())))
      ++namesakes[named->getNameAsString()];
  Candidates candidates;
  addLongBlocks(ast, candidates);
  Lists lists = listsIn(ast);
  for (const Unit &unit : llvm::reverse(ast.units())) {
    Edits edits = {erase(unit.span)};
    const Decl *declaration =
        unit.declarations.size() == 1 && !unit.isNamespace() ? unwrapped(unit.declarations.front()) : nullptr;
    if (const auto *field = dyn_cast_or_null<FieldDecl>(declaration))
      eraseFieldValues(ast, field, lists, edits);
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
