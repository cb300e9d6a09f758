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

/// Statements that share what they use free it only together. The tail of a block can always go at once.
void addTails(const std::vector<Span> &block, Candidates &candidates) {
  constexpr std::size_t tails = 4;
  for (std::size_t tail = 1; tail < tails && block.size() >= tails; ++tail)
    if (const std::size_t length = (block.size() * tail + tails - 1) / tails; length > 1)
      candidates.push_back({{erase({block[block.size() - length].begin, block.back().end})}});
}

} // namespace

Candidates removeStatements(Ast &ast) {
  const Index &index = ast.index();
  Candidates candidates;
  std::map<int, std::vector<Span>> blocks;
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
    if (!afterLabel)
      blocks[site.parent].push_back(whole);
  }
  for (const std::vector<Span> &block : llvm::make_second_range(blocks))
    addTails(block, candidates);
  addInitialisers(ast, candidates);
  llvm::stable_sort(candidates, [](const Candidate &a, const Candidate &b) {
    return a.edits[0].span.end > b.edits[0].span.end;
  });
  return candidates;
}

} // namespace cushrink::passes
