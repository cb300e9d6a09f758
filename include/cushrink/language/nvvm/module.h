#pragma once

#include "cushrink/syntax/tokens.h"

#include <llvm/ADT/StringMap.h>

/// NVVM IR by its own structure, as far as its lines and brackets show that.
namespace cushrink::ir {

struct Instruction {
  TokenRange range;
  /// The token that names its result; -1 without one.
  int result = -1;
  int opcode = 0;
};

struct Block {
  /// The token of its label; -1 without one.
  int label = -1;
  /// As an operand spells it: `%entry`.
  std::string name;
  TokenRange range;
  std::vector<Instruction> instructions;
};

/// A function, a global, a type, a group of attributes, a node of metadata, or a line such as the target's.
struct Item {
  TokenRange range;
  /// The token that others know it by; -1 without one.
  int name = -1;
  /// For a function, its `(`.
  int parameters = -1;
  /// For a function that is defined, its `{`.
  int body = -1;
  std::vector<Block> blocks;
};

struct Module {
  explicit Module(const Tokens &tokens);

  const Tokens &tokens;
  std::vector<Item> items;

  /// Where a token that starts with a sigil stands in the range, its definition included.
  std::vector<int> mentionsOf(StringRef name, TokenRange range) const;
  std::vector<int> mentionsOf(StringRef name) const { return mentionsOf(name, {0, tokens.size()}); }
  const Item *itemAt(int token) const;

  /// The `%label` tokens of the block's last instruction.
  std::vector<int> successorsOf(const Block &block) const;
  /// The `[ value, %label ]` entries; none for an instruction that is no phi.
  std::vector<TokenRange> entriesOf(const Instruction &phi) const;
  /// The first token of the type that ends before this one; -1 if no type does.
  int typeBefore(int token) const;
  /// Deletes some of the items of a list that has no brackets of its own, and the commas that are left over.
  void eraseFromList(const std::vector<TokenRange> &list, llvm::function_ref<bool(std::size_t)> goes,
                     Edits &edits) const;

private:
  llvm::StringMap<std::vector<int>> mentions_;
};

} // namespace cushrink::ir
