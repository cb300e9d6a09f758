// Before:  a: br i1 %c, label %b, label %d   b: br label %d   d: %x = phi i32 [ 1, %a ], [ 2, %b ]
// After:   a: br label %d   d: %x = phi i32 [ 1, %a ]
// A branch loses targets, or becomes a return. The blocks that it cuts off go, and so do the phis' entries
// for each edge that has gone.

#include "cushrink/language/nvvm/module.h"
#include "cushrink/language/nvvm/passes.h"

#include <llvm/ADT/SetVector.h>

#include <set>

namespace cushrink::passes {
namespace {

using Names = std::multiset<StringRef>;

/// Completes an edit of `changed`'s last instruction, after which it leads to `targets`.
Candidate withEdges(const ir::Module &module, const ir::Item &function, const ir::Block &changed,
                    const Names &targets, Edit edit) {
  const Tokens &tokens = module.tokens;
  const auto successorsOf = [&](const ir::Block &block, bool afterEdit) {
    Names names;
    for (const int label : module.successorsOf(block))
      names.insert(tokens[label]);
    return afterEdit && &block == &changed ? targets : names;
  };
  llvm::StringMap<const ir::Block *> blocks;
  for (const ir::Block &block : function.blocks)
    blocks[block.name] = &block;
  llvm::SetVector<const ir::Block *> reached;
  reached.insert(&function.blocks.front());
  for (std::size_t next = 0; next < reached.size(); ++next)
    for (const StringRef name : successorsOf(*reached[next], true))
      if (const ir::Block *block = blocks.lookup(name))
        reached.insert(block);
  Edits edits = {std::move(edit)};
  for (const ir::Block &block : function.blocks) {
    if (!reached.contains(&block))
      edits.push_back(erase(tokens.span(block.range)));
    for (const ir::Instruction &phi :
         llvm::ArrayRef(block.instructions).take_front(reached.contains(&block) ? SIZE_MAX : 0)) {
      const std::vector<TokenRange> entries = module.entriesOf(phi);
      // Only as many as edges have gone, so that a phi that was short of an entry still is.
      std::size_t lost =
          entries.empty() ? 0 : successorsOf(changed, false).count(block.name) - targets.count(block.name);
      module.eraseFromList(
          entries,
          [&](std::size_t index) {
            const ir::Block *from = blocks.lookup(tokens[entries[index].last - 1]);
            if (from == nullptr)
              return false;
            if (!reached.contains(from))
              return true;
            const bool goes = from == &changed && lost > 0;
            lost -= goes ? 1 : 0;
            return goes;
          },
          edits);
    }
  }
  return {edits};
}

std::string returnOf(const ir::Module &module, const ir::Item &function) {
  const int type = module.typeBefore(function.name);
  return type < 0 ? "ret void"
                  : formatted("ret {} zeroinitializer",
                              module.tokens.textOf(module.tokens.span(type, function.name - 1)));
}

} // namespace

Candidates cutIrEdges(const Tokens &tokens) {
  // Each candidate costs a walk of its function, and a new list follows each gain.
  constexpr std::size_t mostCandidates = 400;
  const ir::Module module(tokens);
  Candidates candidates;
  for (const ir::Item &function : module.items) {
    const std::size_t stride = 1 + function.blocks.size() / mostCandidates;
    for (std::size_t index = 0; index < function.blocks.size(); index += stride) {
      const ir::Block &block = function.blocks[index];
      const std::vector<int> labels = module.successorsOf(block);
      const ir::Instruction &last = block.instructions.back();
      const auto add = [&](const Names &targets, Span span, const std::string &text) {
        candidates.push_back(withEdges(module, function, block, targets, {span, text}));
      };
      Names all;
      for (const int label : labels)
        all.insert(tokens[label]);
      if (!labels.empty())
        add({}, tokens.span(last.range), returnOf(module, function));
      for (const StringRef target :
           labels.size() > 1 ? std::set(all.begin(), all.end()) : std::set<StringRef>())
        add({target}, tokens.span(last.range), "br label " + target.str());
      // A case is `i32 1, label %a`.
      for (const int label :
           llvm::ArrayRef(labels).take_front(tokens[last.opcode] == "switch" ? mostCandidates : 0)) {
        Names fewer = all;
        fewer.erase(fewer.find(tokens[label]));
        if (label != labels.front())
          add(fewer, tokens.span(label - 4, label), "");
      }
    }
  }
  return candidates;
}

} // namespace cushrink::passes
