// Before:  template <Sortable T = int> requires Small<T> void f(int a = 1) requires Ok<T>;    int n = size();
// After:   template <class T> void f(int a);                                                   int n;
// Constraints, default arguments, and the initialisers of members and globals.

#include "../rewrite.h"

#include <clang/AST/ASTConcept.h>

namespace cushrink::passes {
namespace {

using namespace clang;

/// Deletes a piece of code together with the word or sign that introduces it.
void addClause(const Ast &ast, SourceRange clause, StringRef introducer, Candidates &candidates) {
  const auto span = ast.spanOf(clause);
  if (!span)
    return;
  int first = ast.tokens.indexAt(span->begin) - 1;
  while (isOneOf(ast.tokens[first], {"const", "volatile"}))
    --first;
  if (ast.tokens[first] == introducer)
    candidates.push_back({{erase({ast.tokens.span(first).begin, span->end})}});
}

void addRequirement(const Ast &ast, const Expr *constraint, Candidates &candidates) {
  if (constraint != nullptr)
    addClause(ast, constraint->getSourceRange(), "requires", candidates);
}

void addTemplateClauses(const Ast &ast, const Decl *declaration, Candidates &candidates) {
  if (const auto *partial = dyn_cast<ClassTemplatePartialSpecializationDecl>(declaration))
    addRequirement(ast, partial->getTemplateParameters()->getRequiresClause(), candidates);
  if (const auto *generic = dyn_cast<TemplateDecl>(declaration))
    addRequirement(ast, generic->getTemplateParameters()->getRequiresClause(), candidates);
  if (const auto *value = dyn_cast<NonTypeTemplateParmDecl>(declaration);
      value != nullptr && value->hasDefaultArgument())
    addClause(ast, value->getDefaultArgument().getSourceRange(), "=", candidates);
  const auto *type = dyn_cast<TemplateTypeParmDecl>(declaration);
  if (type != nullptr && type->hasDefaultArgument())
    addClause(ast, type->getDefaultArgument().getSourceRange(), "=", candidates);
  if (const TypeConstraint *constraint = type != nullptr ? type->getTypeConstraint() : nullptr)
    if (const auto span = ast.spanOf(constraint->getConceptReference()->getSourceRange()))
      candidates.push_back({{{*span, "class"}}});
}

} // namespace

Candidates removeClauses(Ast &ast) {
  Candidates candidates;
  for (const Decl *declaration : ast.index().declarations) {
    addTemplateClauses(ast, declaration, candidates);
    if (const auto *function = dyn_cast<FunctionDecl>(declaration)) {
      addRequirement(ast, function->getTrailingRequiresClause().ConstraintExpr, candidates);
      if (const auto span = ast.spanOf(function->getExceptionSpecSourceRange());
          span && ast.sizeOf(*span) > 4)
        candidates.push_back({{erase(*span)}});
    }
    const auto *field = dyn_cast<FieldDecl>(declaration);
    const auto *variable = dyn_cast<VarDecl>(declaration);
    const Expr *value =
        field != nullptr && field->hasInClassInitializer() ? field->getInClassInitializer() : nullptr;
    if (variable != nullptr && !(variable->isLocalVarDecl() && variable->getType()->isScalarType()))
      value = variable->getInit();
    if (value != nullptr)
      addClause(ast, value->getSourceRange(), "=", candidates);
    // `S s(1, 2);` and `S s{1, 2};`
    if (const int open = ast.tokenAt(declaration->getLocation()) + 1;
        value != nullptr && isOneOf(ast.tokens[open], {"(", "{"}))
      candidates.push_back({{erase(ast.tokens.span(open, ast.tokens.partner(open)))}});
  }
  return candidates;
}

} // namespace cushrink::passes
