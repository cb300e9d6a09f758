#pragma once

#include "cushrink/syntax/tokens.h"

/// PTX by its own structure.
namespace cushrink::ptx {

enum class StatementKind : std::uint8_t {
  /// .version, .target and .address_size, which must stay.
  Heading,
  /// Ends with its line: .loc, .file, .maxntid.
  Line,
  /// A variable, registers or a function's prototype.
  Declaration,
  /// An entry, a function or a section, with its body.
  Function,
  Scope,
  Label,
  Instruction,
};

struct Statement {
  StatementKind kind;
  TokenRange range;
  /// The index of the function that it is in; -1 at the top.
  int function = -1;
  /// For an instruction: its predicate (empty without one) and its operands.
  TokenRange guard;
  std::vector<TokenRange> operands;
  /// For an instruction: each mention of a register, with its `%` if it has one. Special ones such as %tid
  /// are left out.
  std::vector<TokenRange> registers;
  /// Whether the first operand is a result.
  bool writes = false;
};

/// Every statement, in order, each function and scope before what it holds.
std::vector<Statement> parse(const Tokens &tokens);
/// The statements inside each function that has any.
std::vector<llvm::ArrayRef<Statement>> bodiesIn(llvm::ArrayRef<Statement> statements);

/// Of an instruction, with its modifiers: "ld.global.u32".
StringRef opcodeOf(const Tokens &tokens, const Statement &statement);
/// Whether the instruction has a modifier such as "global", which may go on with `::`.
bool hasModifier(StringRef opcode, StringRef modifier);
/// Its predicate and a blank, for a new instruction that runs when this one does; empty without one.
std::string guardOf(const Tokens &tokens, const Statement &statement);

/// Of a function or a prototype.
StringRef nameOf(const Tokens &tokens, const Statement &function);
bool isEntry(const Tokens &tokens, const Statement &statement);
/// Where a declaration at the top of the module can stand.
Offset afterHeading(const Tokens &tokens, const std::vector<Statement> &statements);

std::vector<TokenRange> registersIn(const Statement &statement, TokenRange range);
/// Of the register that ends the range, with its `%`: `r1` in inline assembly is not the compiler's `%r1`.
StringRef spellingOf(const Tokens &tokens, TokenRange range);

/// What an address such as `[%rd1+8]` adds to its base.
StringRef offsetIn(const Tokens &tokens, TokenRange address, TokenRange base);
/// Such as `tid`.
bool isSpecialRegister(StringRef name);

/// Whether the token names a function, a variable, a parameter or a label.
bool isSymbol(const Tokens &tokens, int at);

/// How many registers are read but never written.
unsigned countUninitialised(const Tokens &tokens);

/// One statement a line, indented, without blank lines.
std::string layOut(const std::string &text);

} // namespace cushrink::ptx
