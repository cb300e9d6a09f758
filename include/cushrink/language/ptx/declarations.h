#pragma once

#include "cushrink/language/ptx/statements.h"

#include <llvm/ADT/StringMap.h>

namespace cushrink::ptx {

struct Variable {
  StringRef name;
  /// "global", "const", "shared" or "local".
  StringRef space;
  /// 0 for an array whose length is not given.
  std::size_t bytes = 0;
  const Statement *declaration = nullptr;
  /// As declared; its type may ask for more.
  std::size_t alignment = 1;
};

std::vector<Variable> variablesIn(const Tokens &tokens, const std::vector<Statement> &statements);

/// The bits of a type such as "f16x2"; 1 for "pred", and 0 for any other word.
unsigned bitsOf(StringRef type);
/// By a load or a store with these modifiers.
unsigned bytesMovedBy(StringRef opcode);

/// Where each register is declared.
class Registers {
public:
  Registers(const Tokens &tokens, const std::vector<Statement> &statements);

  struct Declared {
    /// 0 for a vector, and for one whose declaration is not known.
    unsigned bits = 0;
    Offset end = 0;
  };
  /// Of the register that this token names.
  Declared at(int token) const;

private:
  const Tokens &tokens_;
  /// By the name, or the stem and `<`.
  llvm::StringMap<std::vector<Declared>> declared_;
};

} // namespace cushrink::ptx
