// Before:  a: x  br label %b   b: y  br label %c   c: br label %d   d: z
// After:   a: x  y  br label %d   d: z
// A block joins its only predecessor, and one that only passes on is bypassed.

#include "cushrink/language/nvvm/module.h"
#include "cushrink/language/nvvm/passes.h"

namespace cushrink::passes {

Candidates joinIrBlocks(const Tokens &tokens) {
  const ir::Module module(tokens);
  Candidates candidates;
  for (const ir::Item &function : module.items) {
    llvm::StringMap<std::vector<const ir::Block *>> predecessors;
    for (const ir::Block &block : function.blocks)
      for (const int label : module.successorsOf(block))
        predecessors[tokens[label]].push_back(&block);
    for (const ir::Block &block :
         llvm::ArrayRef(function.blocks).drop_front(function.blocks.empty() ? 0 : 1)) {
      const std::vector<const ir::Block *> before = predecessors.lookup(block.name);
      const std::vector<int> after = module.successorsOf(block);
      const ir::Instruction &first = block.instructions.front();
      // A branch to the block goes to `target` instead, and a phi's entry for it is for its predecessor.
      const auto without = [&](Edits edits, StringRef target) {
        for (const int mention : module.mentionsOf(block.name, function.range))
          if (const StringRef name =
                  tokens[mention - 1] == "label" ? target : StringRef(before.front()->name);
              !name.empty())
            edits.push_back({tokens.span(mention), name.str()});
        return Candidate{edits};
      };
      if (before.empty() || before.front() == &block)
        continue;
      if (before.size() == 1 && module.successorsOf(*before.front()).size() == 1 &&
          tokens[first.opcode] != "phi") {
        const Span body = tokens.span(first.range.first, block.range.last);
        candidates.push_back(without({erase(tokens.span(block.range)),
                                      {tokens.span(before.front()->instructions.back().range),
                                       tokens.textOf(body).str(), EditKind::Plain, body.begin}},
                                     ""));
      } else if (block.instructions.size() == 1 && after.size() == 1) {
        candidates.push_back(without({erase(tokens.span(block.range))}, tokens[after.front()]));
      }
    }
  }
  return candidates;
}

} // namespace cushrink::passes
