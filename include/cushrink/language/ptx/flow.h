#pragma once

#include "cushrink/language/ptx/statements.h"
#include "cushrink/syntax/dependencies.h"

/// How values and control flow through PTX.
namespace cushrink::ptx {

/// The registers that an instruction sets.
std::vector<TokenRange> resultsOf(const Statement &statement);
/// With the carry flag, which the instruction's semicolon stands for.
std::vector<TokenRange> writesOf(const Tokens &tokens, const Statement &statement);
/// The registers that an instruction reads, and likewise the carry flag.
std::vector<TokenRange> readsOf(const Tokens &tokens, const Statement &statement);
bool isCarry(const Tokens &tokens, TokenRange name);
/// Whether an instruction does nothing but set registers.
bool isPure(const Tokens &tokens, const Statement &statement);

/// Of a wgmma product: the operand that is 0 if it starts a new sum. Empty for any other instruction.
std::optional<TokenRange> scaleOf(const Tokens &tokens, const Statement &statement);

struct Flow {
  /// The first of the `readsOf` each register that some path reaches before it is set.
  std::vector<TokenRange> unsetReads;
  /// The instructions that no path reaches.
  std::vector<TokenRange> unreachable;
};
/// Without `trustsGuards`, an instruction that has a predicate is not taken to set anything.
Flow flowOf(const Tokens &tokens, const std::vector<Statement> &statements, bool trustsGuards = true);
std::size_t countUnsetReads(const std::string &text);
/// The instructions whose results are set again before any read, label or branch.
std::vector<TokenRange> overwrittenIn(const Tokens &tokens, const std::vector<Statement> &statements);

/// Each instruction is a part, which needs those that set its operands.
DependencyGraph dependenciesOf(const Tokens &tokens, const std::vector<Statement> &statements);

} // namespace cushrink::ptx
