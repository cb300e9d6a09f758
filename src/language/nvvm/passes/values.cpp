// Before:  %b = add i32 %a, 1   store i32 %b, i32* %p
// After:   store i32 zeroinitializer, i32* %p      or with %a, a parameter or a new one in place of %b
// An instruction goes, and its users take another value. A parameter that nothing uses goes too.

#include "cushrink/language/nvvm/module.h"
#include "cushrink/language/nvvm/passes.h"

#include <llvm/ADT/SetVector.h>

namespace cushrink::passes {
namespace {

/// Deletes the instruction, and gives its users `value`.
Edits replaced(const ir::Module &module, const ir::Item &function, const ir::Instruction &instruction,
               const std::string &value) {
  Edits edits = {erase(module.tokens.span(instruction.range))};
  for (const int use : module.mentionsOf(module.tokens[instruction.result], function.range))
    if (use < instruction.range.first || use > instruction.range.last)
      edits.push_back({module.tokens.span(use), value});
  return edits;
}

/// The type of a value, where some mention of it has that before it; else empty.
StringRef typeOf(const ir::Module &module, const ir::Item &function, StringRef value) {
  for (const int mention : module.mentionsOf(value, function.range))
    if (const int type = module.typeBefore(mention); type >= 0 && module.tokens[mention + 1] != "=")
      return module.tokens.textOf(module.tokens.span(type, mention - 1));
  return "";
}

/// The `(` of the function's parameters, of the arguments of each call, and of each spelling of its type.
void forEachList(const ir::Module &module, const ir::Item &function,
                 llvm::function_ref<void(int open, bool isType)> visit) {
  const Tokens &tokens = module.tokens;
  for (const int mention : module.mentionsOf(tokens[function.name])) {
    if (tokens[mention + 1] == "(" && tokens.opens(mention + 1))
      visit(mention + 1, false);
    const int close = tokens[mention - 1] == "*" ? mention - 2 : mention - 1;
    if (tokens[close] == ")" && tokens.partner(close) > 0 && tokens[tokens.partner(close) - 1] != "addrspace")
      visit(tokens.partner(close), true);
  }
}

Edits withNewParameter(const ir::Module &module, const ir::Item &function, const ir::Instruction &instruction,
                       StringRef type) {
  const Tokens &tokens = module.tokens;
  Edits edits = {erase(tokens.span(instruction.range))};
  forEachList(module, function, [&](int open, bool isType) {
    const StringRef value = isType                        ? ""
                            : open == function.parameters ? tokens[instruction.result]
                                                          : "zeroinitializer";
    edits.push_back(
        {tokens.span(tokens.partner(open)),
         formatted("{}{}{}{})", tokens[open + 1] == ")" ? "" : ", ", type, isType ? "" : " ", value)});
  });
  return edits;
}

template <class Visit> void forEachInstruction(const ir::Module &module, Visit visit) {
  for (const ir::Item &function : llvm::reverse(module.items))
    for (const ir::Block &block : llvm::reverse(function.blocks))
      for (const ir::Instruction &instruction : llvm::drop_begin(llvm::reverse(block.instructions)))
        visit(function, instruction);
}

} // namespace

Candidates removeIrInstructions(const Tokens &tokens) {
  const ir::Module module(tokens);
  Candidates candidates;
  forEachInstruction(module, [&](const ir::Item &function, const ir::Instruction &instruction) {
    candidates.push_back({replaced(module, function, instruction, "zeroinitializer")});
  });
  return candidates;
}

Candidates bypassIrInstructions(const Tokens &tokens) {
  const ir::Module module(tokens);
  Candidates candidates;
  forEachInstruction(module, [&](const ir::Item &function, const ir::Instruction &instruction) {
    if (instruction.result < 0)
      return;
    const StringRef type = typeOf(module, function, tokens[instruction.result]);
    llvm::SetVector<StringRef> values;
    for (const TokenRange range :
         {instruction.range, TokenRange{function.parameters, tokens.partner(function.parameters)}})
      for (int at = range.first + 1; at <= range.last; ++at)
        if (startsWithAny(tokens[at], {"%", "@"}) && !isOneOf(tokens[at + 1], {"*", "(", "]"}))
          if (const StringRef own = typeOf(module, function, tokens[at]);
              own == type || own.empty() || type.empty())
            values.insert(tokens[at]);
    for (const StringRef value : values)
      candidates.push_back({replaced(module, function, instruction, value.str())});
    if (!type.empty())
      candidates.push_back({withNewParameter(module, function, instruction, type)});
  });
  return candidates;
}

Candidates removeIrParameters(const Tokens &tokens) {
  const ir::Module module(tokens);
  Candidates candidates;
  for (const ir::Item &function : module.items) {
    if (function.body < 0)
      continue;
    for (const auto [index, parameter] :
         llvm::enumerate(tokens.items(function.parameters, tokens.partner(function.parameters)))) {
      Edits edits = {tokens.eraseItem(parameter)};
      for (const int use : module.mentionsOf(tokens[parameter.last], {function.body, function.range.last}))
        edits.push_back({tokens.span(use), "zeroinitializer"});
      forEachList(module, function, [&](int open, bool) {
        if (const std::vector<TokenRange> items = tokens.items(open, tokens.partner(open));
            open != function.parameters && index < items.size())
          edits.push_back(tokens.eraseItem(items[index]));
      });
      candidates.push_back({edits});
    }
  }
  return candidates;
}

} // namespace cushrink::passes
