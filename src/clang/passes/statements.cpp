// Before:  { int a = f(); g(a); case 1: h(); }
// After:   { h(); }
// Last first, so that a run of statements can go together with the declarations among them.

#include "../rewrite.h"

namespace cushrink::passes {
namespace {

using namespace clang;

/// Whether a function that must return a value ends with this statement.
bool isFinalReturn(const Index &index, const Site &site) {
  return isa<ReturnStmt>(site.node) && site.function != nullptr &&
         !site.function->getReturnType()->isVoidType() && !site.function->isMain() &&
         index.parentOf(site) == site.function->getBody();
}

void addInitialisers(Ast &ast, Candidates &candidates) {
  for (const FunctionDecl *function : ast.index().functions)
    if (const auto *constructor = dyn_cast<CXXConstructorDecl>(function);
        constructor != nullptr && constructor->isThisDeclarationADefinition())
      for (const Edit &edit :
           eraseInitialisers(ast, constructor->getParent(), [&](const CXXCtorInitializer &each) {
             return llvm::is_contained(constructor->inits(), &each);
           }))
        candidates.push_back({{edit}});
}

} // namespace

Candidates removeStatements(Ast &ast) {
  const Index &index = ast.index();
  Candidates candidates;
  for (const Site &site : index.sites) {
    if (const auto *branch = dyn_cast<IfStmt>(site.node);
        branch != nullptr && ast.offsetOf(branch->getElseLoc()) != noOffset)
      candidates.push_back({{erase({ast.offsetOf(branch->getElseLoc()), wholeStatement(ast, site).end})}});
    if (!index.standsInBlock(site) || isFinalReturn(index, site))
      continue;
    const Span whole = wholeStatement(ast, site);
    // A label must have a statement after it.
    const bool afterLabel = !isa<CompoundStmt>(index.parentOf(site));
    const bool lastInBlock = ast.tokens[ast.tokens.indexAt(whole.end)] == "}";
    candidates.push_back({{{whole, afterLabel && lastInBlock ? ";" : ""}}});
  }
  addInitialisers(ast, candidates);
  llvm::stable_sort(candidates, [](const Candidate &a, const Candidate &b) {
    return a.edits[0].span.end > b.edits[0].span.end;
  });
  return candidates;
}

} // namespace cushrink::passes
