// Before:  setp.eq.s32 %p1, %r1, 0;  @%p1 bra L;  st.u32 [%rd1], %r2;  L: st.u32 [%rd2], %r3;
// After:   L: st.u32 [%rd2], %r3;
// Stores, barriers and branches are all that keeps other instructions alive.

#include "cushrink/language/ptx/flow.h"
#include "cushrink/language/ptx/passes.h"

#include <map>

namespace cushrink::passes {

Candidates removeDeadPtx(const Slicer &slicer, const Source & /*source*/, const Clues & /*clues*/) {
  Edits edits;
  for (const DependencyGraph::Part &root : slicer.roots())
    if (root.kind == DependencyGraph::PartKind::Inert)
      edits.push_back({root.span, "", EditKind::Release});
  return edits.empty() ? Candidates() : Candidates{{edits}};
}

Candidates removeUnreachablePtx(const Tokens &tokens) {
  Edits edits;
  for (const TokenRange instruction : ptx::flowOf(tokens, ptx::parse(tokens)).unreachable)
    edits.push_back(erase(tokens.span(instruction)));
  return edits.empty() ? Candidates() : Candidates{{edits}};
}

Candidates removeOverwrittenPtx(const Tokens &tokens) {
  Candidates candidates;
  for (const TokenRange instruction : ptx::overwrittenIn(tokens, ptx::parse(tokens)))
    candidates.push_back({{erase(tokens.span(instruction))}});
  return candidates;
}

Candidates restartPtxSums(const Tokens &tokens) {
  Candidates candidates;
  // By their results: the products that have added to each sum so far.
  std::map<StringRef, Edits> terms;
  for (const ptx::Statement &statement : ptx::parse(tokens)) {
    const std::optional<TokenRange> scale = ptx::scaleOf(tokens, statement);
    if (!scale)
      continue;
    Edits &earlier = terms[tokens.textOf(tokens.span(statement.operands.front()))];
    if (!earlier.empty()) {
      candidates.push_back({earlier});
      candidates.back().edits.push_back({tokens.span(*scale), "0"});
    }
    earlier.push_back(erase(tokens.span(statement.range)));
  }
  return candidates;
}

Candidates removePtxEffects(const Tokens &tokens) {
  Candidates candidates;
  const std::vector<ptx::Statement> statements = ptx::parse(tokens);
  for (const ptx::Statement &statement : llvm::reverse(statements))
    if (const StringRef opcode = ptx::opcodeOf(tokens, statement);
        !opcode.empty() && !ptx::isPure(tokens, statement) && !startsWithAny(opcode, {"bra", "ret"}))
      candidates.push_back({{erase(tokens.span(statement.range))}});
  return candidates;
}

Candidates settlePtxBranches(const Tokens &tokens) {
  Candidates candidates;
  const std::vector<ptx::Statement> statements = ptx::parse(tokens);
  for (const auto [index, branch] : llvm::enumerate(statements)) {
    if (!ptx::opcodeOf(tokens, branch).starts_with("bra") || branch.operands.empty())
      continue;
    // A branch forwards that is always taken needs none of what it jumps over.
    Edits taken = {erase(tokens.span(branch.range))};
    for (const ptx::Statement &next : llvm::ArrayRef(statements).drop_front(index + 1)) {
      if (next.function != branch.function)
        break;
      if (next.kind == ptx::StatementKind::Instruction)
        taken.push_back(erase(tokens.span(next.range)));
      if (next.kind == ptx::StatementKind::Label && taken.size() > 1 &&
          tokens[next.range.first] == tokens[branch.operands.front().first]) {
        candidates.push_back({taken});
        break;
      }
    }
    candidates.push_back({{taken.front()}});
  }
  return candidates;
}

} // namespace cushrink::passes
