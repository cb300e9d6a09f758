// Before:  int a; int b; a = f(); b = g(a); h(b); ... hundreds more ...
// After:   int a{}; int b{}; h(b);
// Generated code declares its variables first, and then has one call to a statement, each too small to be
// worth a test. Here they go by halves, and a variable that loses its assignment starts as zero.

#include "../rewrite.h"

#include <llvm/ADT/MapVector.h>

namespace cushrink::passes {

using namespace clang;

namespace {

/// A zero for the scalar that the statement assigns, if that is declared without a value. Never a null
/// pointer.
std::optional<Edit> zeroFor(const Ast &ast, const Stmt *statement) {
  const auto *assignment = dyn_cast<BinaryOperator>(statement);
  const auto *name = assignment != nullptr ? dyn_cast<DeclRefExpr>(assignment->getLHS()) : nullptr;
  const auto *variable = name != nullptr ? dyn_cast<VarDecl>(name->getDecl()) : nullptr;
  if (variable == nullptr || !variable->isLocalVarDecl() || variable->hasInit() ||
      !variable->getType()->isArithmeticType() || ast.isMarked(variable, "__shared__"))
    return std::nullopt;
  return insert(ast.tokens.span(ast.tokenAt(variable->getLocation())).end, "{}");
}

} // namespace

Candidates halveLongFunctions(Ast &ast) {
  // With fewer, the passes that take one statement at a time are quick enough.
  constexpr std::size_t leastStatements = 24;
  const Index &index = ast.index();
  llvm::MapVector<const FunctionDecl *, Candidates> functions;
  for (const Site &site : llvm::reverse(index.sites)) {
    if (!isa<Expr>(site.node) || !isa_and_nonnull<CompoundStmt>(index.parentOf(site)))
      continue;
    Candidate &candidate = functions[site.function].emplace_back(Edits{erase(wholeStatement(ast, site))});
    if (const std::optional<Edit> zero = zeroFor(ast, site.node))
      candidate.edits.push_back(*zero);
  }
  Candidates candidates;
  for (const Candidates &statements : llvm::make_second_range(functions))
    if (statements.size() >= leastStatements)
      llvm::append_range(candidates, statements);
  return candidates;
}

Candidates removeUnusedLocals(Ast &ast) {
  Candidates candidates;
  for (const Decl *declaration : llvm::reverse(ast.index().declarations))
    if (const auto *variable = dyn_cast<VarDecl>(declaration);
        variable != nullptr && variable->isLocalVarDecl() && !variable->isReferenced() &&
        ast.index().usesOf(variable).empty())
      if (Edits erased = eraseDeclarations(ast, variable); !erased.empty())
        candidates.push_back({std::move(erased)});
  // A few are left to the passes that know what else goes with them.
  constexpr std::size_t leastVariables = 8;
  return candidates.size() >= leastVariables ? candidates : Candidates();
}

} // namespace cushrink::passes
