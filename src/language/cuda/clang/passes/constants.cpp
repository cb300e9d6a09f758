// Before:  static_assert(std::ranges::max(offered()) > oldest);
// After:   static_assert(Version{{1, 10, 1}} > oldest);
// What Clang can work out need not be worked out by the compiler, and all the code that does so goes.

#include "../rewrite.h"

namespace cushrink::passes {

using namespace clang;

Candidates foldConstants(Ast &ast) {
  // A longer value is a table, which is no easier to read than what made it.
  constexpr std::size_t longestValue = 400;
  const Index &index = ast.index();
  Candidates candidates;
  for (const Site &site : index.sites) {
    const llvm::ArrayRef<const Expr *> meanings = index.expressionsAt(site.span);
    if (!isa<CallExpr>(site.node) || meanings.empty() || index.standsInBlock(site) ||
        (site.function != nullptr && site.function->isTemplated()))
      continue;
    const Expr *call = cast<Expr>(site.node);
    const CXXRecordDecl *record = call->isValueDependent() || call->getType().isNull()
                                      ? nullptr
                                      : call->getType()->getAsCXXRecordDecl();
    Expr::EvalResult result;
    if (record == nullptr || !record->hasDefinition() || !record->isAggregate() ||
        !call->EvaluateAsRValue(result, ast.context, /*InConstantContext=*/true) || result.HasSideEffects)
      continue;
    const std::string name = spell(ast, call->getType().getUnqualifiedType());
    const std::string value = name + result.Val.getAsString(ast.context, call->getType());
    if (!name.empty() && value.size() <= longestValue)
      candidates.push_back({{{site.span, value}}});
  }
  return candidates;
}

} // namespace cushrink::passes
