// Before:  .entry a() { ... }  .entry b() { L1: x; y; L2: z; }
// After:   .entry b() { L2: z; }
// Entries and functions, then the code from one label to the next, then single instructions, last first.

#include "cushrink/language/ptx/passes.h"
#include "cushrink/language/ptx/statements.h"

namespace cushrink::passes {

using ptx::Statement;
using ptx::StatementKind;

Candidates removePtxFunctions(const Tokens &tokens) {
  Candidates candidates;
  const std::vector<Statement> statements = ptx::parse(tokens);
  for (const Statement &statement : llvm::reverse(statements))
    if (statement.function < 0 && statement.kind != StatementKind::Heading)
      candidates.push_back({{erase(tokens.span(statement.range))}});
  return candidates;
}

Candidates removePtxBlocks(const Tokens &tokens) {
  Candidates candidates;
  Edits block;
  const std::vector<Statement> statements = ptx::parse(tokens);
  for (const Statement &statement : llvm::reverse(statements)) {
    if (statement.kind == StatementKind::Instruction)
      block.push_back(erase(tokens.span(statement.range)));
    else if (!block.empty() &&
             (statement.kind == StatementKind::Label || statement.kind == StatementKind::Function))
      candidates.push_back({std::exchange(block, {})});
  }
  return candidates;
}

Candidates removePtxInstructions(const Tokens &tokens) {
  Candidates candidates;
  const std::vector<Statement> statements = ptx::parse(tokens);
  for (const Statement &statement : llvm::reverse(statements))
    if (statement.function >= 0 && statement.kind != StatementKind::Declaration &&
        statement.kind != StatementKind::Label)
      candidates.push_back({{erase(tokens.span(statement.range))}});
  return candidates;
}

} // namespace cushrink::passes
