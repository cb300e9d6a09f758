// Before:  if (c) { a(); } else b();    for (;;) a();    case 1: a();    int x = a();
// After:   a();      (or b(); or c;)    a();             a();            a();

#include "../rewrite.h"

namespace cushrink::passes {

using namespace clang;

Candidates unwrapStatements(Ast &ast) {
  const Index &index = ast.index();
  Candidates candidates;
  for (const Site &site : index.sites) {
    if (site.parent < 0)
      continue;
    const Site &outer = index.sites[site.parent];
    const Span whole = wholeStatement(ast, outer);
    Span kept = wholeStatement(ast, site);
    const auto *block = dyn_cast<CompoundStmt>(site.node);
    if (isa<CompoundStmt>(outer.node) || isa<Expr>(outer.node)) {
      // Braces that do nothing.
      if (block != nullptr && isa<CompoundStmt>(outer.node))
        candidates.push_back({{erase({kept.begin, kept.begin + 1}), erase({kept.end - 1, kept.end})}});
      continue;
    }
    const bool isValue = isa<Expr>(site.node) && ast.tokens[ast.tokens.within(kept).last] != ";";
    const bool doesSomething = ast.sizeOf(site.span) > 2 && ast.textOf(site.span).contains('(');
    if (isa<GCCAsmStmt>(outer.node) || ((isValue || isa<DeclStmt, ReturnStmt>(outer.node)) && !doesSomething))
      continue;
    if (block != nullptr && block->size() == 1)
      candidates.push_back({{erase({kept.begin, kept.begin + 1}), erase({kept.end - 1, kept.end})}});
    if (block != nullptr && index.standsInBlock(outer))
      kept = {kept.begin + 1, kept.end - 1};
    if (whole.contains(kept) && whole.begin < kept.begin)
      candidates.push_back({{erase({whole.begin, kept.begin}), {{kept.end, whole.end}, isValue ? ";" : ""}}});
  }
  return candidates;
}

} // namespace cushrink::passes
