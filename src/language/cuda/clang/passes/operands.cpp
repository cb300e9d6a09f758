// Before:  f(a + b, c)    x ? y : z    (float)n    p[i]
// After:   a              y            n           *p

#include "../rewrite.h"

namespace cushrink::passes {
namespace {

using namespace clang;

bool canStandFor(const Ast &ast, QualType inner, QualType outer) {
  if (inner.isNull() || outer.isNull())
    return true;
  if (outer->isArithmeticType() || outer->isEnumeralType())
    return inner->isArithmeticType() || inner->isEnumeralType();
  if (outer->isPointerType())
    return inner->isPointerType() || inner->isArrayType();
  // Classes convert to one another in too many ways to tell.
  return ast.context.hasSameUnqualifiedType(inner, outer) ||
         (outer->isRecordType() && !inner->isFunctionType() && !inner->isPlaceholderType());
}

bool isCallee(const Index &index, const Site &site) {
  const auto *call = dyn_cast_or_null<CallExpr>(index.parentOf(site));
  return call != nullptr && call->getCallee()->IgnoreImplicit() == site.node;
}

} // namespace

Candidates hoistOperands(Ast &ast) {
  const Index &index = ast.index();
  Candidates candidates;
  for (const Site &site : index.sites) {
    if (site.parent < 0 || !isa<Expr>(site.node) || isCallee(index, site))
      continue;
    // The object of a member call is an operand of the call, and a statement expression's last one is its
    // value.
    const Site *outer = &index.sites[site.parent];
    if (isCallee(index, *outer) ||
        (isa<CompoundStmt>(outer->node) && isa_and_nonnull<StmtExpr>(index.parentOf(*outer))))
      outer = &index.sites[outer->parent];
    const Span whole = outer->span;
    if (!isa<Expr>(outer->node) || isa<LambdaExpr>(outer->node) || whole == site.span ||
        !whole.contains(site.span))
      continue;
    const Span before{whole.begin, site.span.begin};
    const Span after{site.span.end, whole.end};
    if (isa<ArraySubscriptExpr>(outer->node) && before.size() == 0)
      candidates.push_back({{erase(after), insert(whole.begin, "*")}});
    const bool fits = index.standsInBlock(*outer) ? ast.textOf(site.span).contains('(')
                                                  : canStandFor(ast, typeAt(ast, site), typeAt(ast, *outer));
    if (fits)
      candidates.push_back({before.size() != 0 ? Edits{erase(before), erase(after)} : Edits{erase(after)}});
  }
  return candidates;
}

} // namespace cushrink::passes
