// Before:  define i32 @f(i32) {  %2 = add i32 %0, 1  br label %3  ret i32 %2 }
// After:   define i32 @f(i32 %v.0) { v.1: %v.2 = add i32 %v.0, 1  br label %v.3  v.3: ret i32 %v.2 }
// Numbered values must be numbered without a gap, so none could be deleted.

#include "cushrink/language/nvvm/module.h"
#include "cushrink/language/nvvm/passes.h"

namespace cushrink::passes {

Candidates nameIrValues(const Tokens &tokens) {
  const ir::Module module(tokens);
  Candidates candidates;
  for (const ir::Item &function : module.items) {
    if (function.body < 0)
      continue;
    Edits edits;
    unsigned next = 0;
    const auto isNumbered = [&](int at) {
      return tokens[at] != "%" && llvm::all_of(tokens[at].ltrim('%'), llvm::isDigit);
    };
    const auto noteDefinition = [&](int at) { next += isNumbered(at) ? 1 : 0; };
    for (const TokenRange parameter :
         tokens.items(function.parameters, tokens.partner(function.parameters))) {
      if (tokens[parameter.last].starts_with("%") && parameter.size() > 1)
        noteDefinition(parameter.last);
      else if (tokens[parameter.last] != "...")
        edits.push_back(insert(tokens.span(parameter.last).end, formatted(" %v.{}", next++)));
    }
    for (const ir::Block &block : function.blocks) {
      if (block.label < 0)
        edits.push_back(insert(tokens.span(block.range.first - 1).end, formatted("\nv.{}:", next++)));
      else if (noteDefinition(block.label); isNumbered(block.label))
        edits.push_back({tokens.span(block.label), "v." + tokens[block.label].str()});
      for (const ir::Instruction &instruction : block.instructions)
        if (instruction.result >= 0 && !tokens[instruction.result].drop_front().getAsInteger(10, next))
          ++next;
    }
    for (int at = function.range.first; at < function.range.last; ++at)
      // A type may have a number too, and then it is defined outside.
      if (tokens[at].starts_with("%") && isNumbered(at) &&
          module.itemAt(module.mentionsOf(tokens[at]).front())->body >= 0)
        edits.push_back({tokens.span(at), "%v." + tokens[at].drop_front().str()});
    if (!edits.empty())
      candidates.push_back({edits});
  }
  return candidates;
}

} // namespace cushrink::passes
