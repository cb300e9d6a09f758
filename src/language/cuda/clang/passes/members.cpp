// Before:  struct A { static int f() { ... } int g(); };    int A::g() { ... }    A::f();
// After:   int f() { ... }    struct A { int g() { ... } };                        f();
// A member that does not need its class leaves it, and a definition joins its declaration.

#include "../rewrite.h"

namespace cushrink::passes {
namespace {

using namespace clang;

void addJoined(Ast &ast, const FunctionDecl *definition, Candidates &candidates) {
  const FunctionDecl *first = definition->getFirstDecl();
  const Unit *from = ast.unitOf(definition);
  const Unit *into = ast.unitOf(first);
  const int given = parameterList(ast, definition).first;
  const int declared = parameterList(ast, first).first;
  if (from == nullptr || into == nullptr || from == into || given < 0 || declared < 0)
    return;
  const Span moved{ast.tokens.span(given).begin, from->span.end};
  candidates.push_back({{erase(from->span),
                         {{ast.tokens.span(declared).begin, into->span.end},
                          ast.textOf(moved).str(),
                          EditKind::Plain,
                          moved.begin}}});
}

void addJoined(Ast &ast, const CXXRecordDecl *definition, Candidates &candidates) {
  const Unit *from = ast.unitOf(definition);
  const Unit *into = ast.unitOf(definition->getFirstDecl());
  const auto body = ast.bodyOf(definition);
  if (from == nullptr || into == nullptr || from == into || !body)
    return;
  const Offset semicolon = into->span.end - 1;
  candidates.push_back(
      {{erase(from->span), {{semicolon, semicolon}, ast.textOf(*body).str(), EditKind::Plain, body->begin}}});
}

bool needsItsClass(Ast &ast, const Unit &member, const CXXRecordDecl *record) {
  const auto isMentioned = [&](const NamedDecl *named) {
    return named->getIdentifier() != nullptr && !mentionsOf(ast, named->getName(), member.span).empty();
  };
  const TemplateParameterList *parameters = record->getDescribedTemplateParams();
  return !mentionsOf(ast, "this", member.span).empty() || llvm::any_of(record->fields(), isMentioned) ||
         (parameters != nullptr && llvm::any_of(*parameters, isMentioned));
}

void addHoisted(Ast &ast, const Unit &member, Candidates &candidates) {
  const Tokens &tokens = ast.tokens;
  const auto *named = dyn_cast<NamedDecl>(unwrapped(member.declarations.front()));
  const auto *record = named != nullptr ? dyn_cast<CXXRecordDecl>(named->getLexicalDeclContext()) : nullptr;
  if (record == nullptr || named->getIdentifier() == nullptr || isa<FieldDecl, UsingDecl>(named) ||
      needsItsClass(ast, member, record))
    return;
  Edits inside;
  for (const StringRef word : {"static", "friend"})
    if (const std::vector<int> found =
            mentionsOf(ast, word, {member.span.begin, ast.offsetOf(named->getLocation())});
        !found.empty())
      inside.push_back(erase(tokens.span(found.front())));
  if (const auto *function = dyn_cast<FunctionDecl>(named);
      function != nullptr && tokens[parameterList(ast, function).last + 1] == "const")
    inside.push_back(erase(tokens.span(parameterList(ast, function).last + 1)));
  Edits edits = {erase(member.span)};
  for (const Use &use : ast.index().usesOf(named))
    (member.span.contains(use.name) ? inside : edits).push_back(erase({use.whole.begin, use.name}));
  const Offset above = ast.units()[member.parent].span.begin;
  edits.push_back(
      {{above, above}, textWith(ast, member.span, inside) + "\n", EditKind::Plain, member.span.begin});
  candidates.push_back({edits});
}

} // namespace

Candidates moveMembers(Ast &ast) {
  Candidates candidates;
  for (const FunctionDecl *function : ast.index().functions)
    if (function->getQualifierLoc() && function->isThisDeclarationADefinition())
      addJoined(ast, function, candidates);
  for (const Decl *declaration : ast.index().declarations)
    if (const auto *record = dyn_cast<CXXRecordDecl>(declaration);
        record != nullptr && record->getQualifierLoc())
      addJoined(ast, record, candidates);
  for (const Unit &unit : ast.units())
    if (unit.parent >= 0 && unit.declarations.size() == 1)
      addHoisted(ast, unit, candidates);
  return candidates;
}

} // namespace cushrink::passes
