// Before:  @%p1 bra SLOW;  @%p2 st.global.u32 [%rd1], %r2;
// After:   st.global.u32 [%rd1], %r2;
// A predicate that has one value throughout the launch goes. The results stay, so only the bug can be lost.
#include "cushrink/language/ptx/passes.h"
#include "cushrink/language/ptx/statements.h"

namespace cushrink::passes {

Candidates settlePtxGuards(const Tokens &tokens, ReadVariable read) {
  const std::vector<ptx::Statement> statements = ptx::parse(tokens);
  std::vector<const ptx::Statement *> guarded;
  Edits probes(1);
  for (const ptx::Statement &statement : statements) {
    if (statement.guard.size() == 0)
      continue;
    const StringRef predicate = tokens.textOf(tokens.span(statement.guard)).ltrim("@! ");
    const bool isNegated = tokens[statement.guard.first + 1] == "!";
    // Two bytes for each: it has been passed over, and it has run.
    probes.push_back(insert(
        tokens.span(statement.range).begin,
        formatted(
            "@!{0} st.global.u8 [cushrink_guards+{1}], 1; @{0} st.global.u8 [cushrink_guards+{2}], 1;\n",
            predicate, 2 * guarded.size() + (isNegated ? 1 : 0), 2 * guarded.size() + (isNegated ? 0 : 1))));
    guarded.push_back(&statement);
  }
  if (guarded.empty())
    return {};
  probes.front() = insert(ptx::afterHeading(tokens, statements),
                          formatted(".global .b8 cushrink_guards[{}];\n", 2 * guarded.size()));
  const std::string seen = read(applyEdits(tokens.text(), probes), "cushrink_guards");
  Candidates candidates;
  for (std::size_t at = 0; at < seen.size() / 2; ++at)
    if (const bool runs = seen[2 * at + 1] != 0; runs != (seen[2 * at] != 0))
      candidates.push_back({{erase(tokens.span(runs ? guarded[at]->guard : guarded[at]->range))}});
  return candidates;
}

} // namespace cushrink::passes
