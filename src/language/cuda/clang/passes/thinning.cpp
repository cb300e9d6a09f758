// Before:  float a = *p; float b = a / 3; float c = b * a; float d = c / b; ... *p = d;
// After:   float a = *p;                  float c = a * a;                  ... *p = c;
// In generated code every value feeds another, so deleting a statement takes most of the rest with it, or
// leaves that dead. Here an earlier variable stands in for each one that goes.

#include "../rewrite.h"

namespace cushrink::passes {
namespace {

using namespace clang;

/// With fewer, the passes that take one variable at a time are quick enough.
constexpr int leastVariables = 24;

struct Statement {
  Span span;
  /// Null unless the statement declares one scalar and nothing else.
  const VarDecl *variable;
  /// It is neither that nor a plain expression, so others may depend on it in any way.
  bool stays;
};

Statement statementAt(const Ast &ast, const Site &site) {
  const auto *declaration = dyn_cast<DeclStmt>(site.node);
  const auto *variable = declaration != nullptr && declaration->isSingleDecl()
                             ? dyn_cast<VarDecl>(declaration->getSingleDecl())
                             : nullptr;
  if (variable != nullptr && (!variable->getType()->isScalarType() || variable->isConstexpr()))
    variable = nullptr;
  return {wholeStatement(ast, site), variable, variable == nullptr && !isa<Expr>(site.node)};
}

Edits withOnly(Ast &ast, llvm::ArrayRef<Statement> block, llvm::function_ref<bool(std::size_t)> wanted) {
  llvm::DenseMap<QualType, const VarDecl *> latestOfType;
  Edits edits;
  Edits redirected;
  for (const auto [at, statement] : llvm::enumerate(block)) {
    const VarDecl *variable = statement.variable;
    const VarDecl **standIn =
        variable != nullptr ? &latestOfType[variable->getType().getCanonicalType()] : nullptr;
    if (wanted(at) || statement.stays || (variable != nullptr && *standIn == nullptr)) {
      if (variable != nullptr)
        *standIn = variable;
      continue;
    }
    edits.push_back(erase(statement.span));
    if (variable != nullptr)
      for (const Use &use : ast.index().usesOf(variable))
        redirected.push_back({use.whole, (*standIn)->getNameAsString()});
  }
  llvm::erase_if(redirected, [&](const Edit &use) {
    const auto around =
        llvm::partition_point(edits, [&](const Edit &erased) { return erased.span.end <= use.span.begin; });
    return around != edits.end() && around->span.begin <= use.span.begin;
  });
  llvm::append_range(edits, redirected);
  return edits;
}

} // namespace

Candidates thinBlocks(Ast &ast) {
  const Index &index = ast.index();
  std::map<int, std::vector<Statement>> blocks;
  for (const Site &site : index.sites)
    if (isa_and_nonnull<CompoundStmt>(index.parentOf(site)) && !isa<ReturnStmt>(site.node))
      blocks[site.parent].push_back(statementAt(ast, site));
  Candidates candidates;
  for (const std::vector<Statement> &block : llvm::make_second_range(blocks)) {
    if (llvm::count_if(block, std::mem_fn(&Statement::variable)) < leastVariables)
      continue;
    // A cost that is spread over the block survives the first two, and a fault in one place one of the rest.
    for (const std::size_t stride : {4, 2})
      candidates.push_back({withOnly(ast, block, [&](std::size_t at) { return at % stride == 0; })});
    constexpr std::size_t parts = 4;
    for (std::size_t part = 0; part < parts; ++part)
      candidates.push_back(
          {withOnly(ast, block, [&](std::size_t at) { return at * parts / block.size() != part; })});
  }
  return candidates;
}

} // namespace cushrink::passes
