// Before:  *limit = lowest(a, b);                 cudaMemcpy(&host, limit, 4, kind);
// After:   printf("%d\n", lowest(a, b));          cudaDeviceSynchronize();
// For wrong code: once a wrong value is printed where it arises, all that carried it to the output can go.

#include "../rewrite.h"

namespace cushrink::passes {

using namespace clang;

Candidates printEarlier(Ast &ast) {
  const Index &index = ast.index();
  const std::string synchronise = "cudaDeviceSynchronize();";
  Candidates candidates;
  for (const Site &site : index.sites) {
    if (site.function == nullptr || !index.standsInBlock(site))
      continue;
    const StringRef text = ast.textOf(site.span);
    const Span whole = wholeStatement(ast, site);
    const auto *store = dyn_cast<BinaryOperator>(site.node);
    const auto value = store != nullptr && store->getOpcode() == BO_Assign
                           ? ast.spanOf(store->getRHS()->getSourceRange())
                           : std::nullopt;
    if (!value || !ast.isMarked(site.function, "__global__") || !store->getType()->isArithmeticType()) {
      if (site.function->isMain() && text.contains('(') &&
          !containsAny(text, {"<<<", "cudaDeviceSynchronize"}))
        candidates.push_back({{{whole, synchronise}}});
      continue;
    }
    StringRef conversion = store->getType()->isFloatingType() ? "%a" : "%d";
    if (store->getType()->isIntegerType() && ast.context.getTypeSize(store->getType()) > 32)
      conversion = "%lld";
    Edits edits = {{{site.span.begin, value->begin}, formatted("printf(\"{}\\n\", ", conversion)},
                   insert(value->end, ")")};
    // The difference must come from the new output alone, or nothing would be gained.
    for (const Site &other : index.sites)
      if (other.function != nullptr && other.function->isMain() &&
          index.parentOf(other) == other.function->getBody() &&
          (isa<ReturnStmt>(other.node) ||
           containsAny(ast.textOf(other.span).split('(').first.split('<').first, {"printf", "cout"})))
        edits.push_back({wholeStatement(ast, other), synchronise});
    candidates.push_back({edits});
  }
  return candidates;
}

} // namespace cushrink::passes
