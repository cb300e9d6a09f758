// Before:  add.s32 %r2, %r1, 4;  @%p1 st.u32 [%rd1+8], %r2;
// After:   st.u32 [%rd1], %r1;      or      st.u32 [%rd1], 1;
// An instruction goes, and its users read one of its operands, an earlier register or a constant instead.

#include "cushrink/language/ptx/passes.h"
#include "cushrink/language/ptx/statements.h"

#include <set>

namespace cushrink::passes {
namespace {

using ptx::Statement;

StringRef stemOf(StringRef name) { return name.rtrim("0123456789"); }

/// A compiler names its registers by their types. A name without a `%` is a person's, and says nothing.
bool mayShareType(const Tokens &tokens, TokenRange a, TokenRange b) {
  return a.size() == 1 || b.size() == 1 || stemOf(tokens[a.last]) == stemOf(tokens[b.last]);
}

void addOperandEdits(const Tokens &tokens, const Statement &statement, Candidates &candidates) {
  if (statement.guard.size() > 0)
    candidates.push_back({{erase(tokens.span(statement.guard))}});
  for (const TokenRange operand : statement.operands)
    if (tokens[operand.last] == "]" && tokens[operand.last - 2] == "+")
      candidates.push_back({{erase(tokens.span(operand.last - 2, operand.last - 1))}});
}

/// The registers that an address is made from, each with its function. No constant may replace one.
std::set<std::pair<int, StringRef>> addressesIn(const Tokens &tokens,
                                                const std::vector<Statement> &statements) {
  std::set<std::pair<int, StringRef>> addresses;
  for (const Statement &statement : llvm::reverse(statements)) {
    const StringRef result = statement.writes ? ptx::spellingOf(tokens, statement.operands.front()) : "";
    const bool makesAddress = addresses.contains({statement.function, result});
    for (const TokenRange operand : statement.operands)
      for (const TokenRange name : ptx::registersIn(statement, operand))
        if (tokens[operand.first] == "[" ||
            (makesAddress && mayShareType(tokens, name, statement.operands.front())))
          addresses.emplace(statement.function, ptx::spellingOf(tokens, name));
  }
  return addresses;
}

} // namespace

Candidates bypassPtxInstructions(const Tokens &tokens) {
  const std::vector<Statement> statements = ptx::parse(tokens);
  std::map<std::pair<int, StringRef>, std::vector<TokenRange>> mentions;
  for (const Statement &statement : statements)
    for (const TokenRange name : statement.registers)
      mentions[{statement.function, ptx::spellingOf(tokens, name)}].push_back(name);

  const auto addresses = addressesIn(tokens, statements);
  Candidates candidates;
  // For each function, the first register of each stem.
  std::map<int, std::vector<TokenRange>> firstWritten;
  for (const Statement &statement : statements) {
    addOperandEdits(tokens, statement, candidates);
    if (!statement.writes || llvm::none_of(statement.registers, [&](TokenRange name) {
          return name.first == statement.operands.front().first &&
                 name.last == statement.operands.front().last;
        }))
      continue;
    const StringRef result = ptx::spellingOf(tokens, statement.operands.front());
    const StringRef stem = stemOf(result.ltrim('%'));
    Words values;
    for (const TokenRange source :
         ptx::registersIn(statement, {statement.operands.front().last + 1, statement.range.last}))
      if (mayShareType(tokens, source, statement.operands.front()))
        values.push_back(tokens.textOf(tokens.span(source)).str());
    for (const TokenRange earlier : firstWritten[statement.function])
      if (mayShareType(tokens, earlier, statement.operands.front()))
        values.push_back(tokens.textOf(tokens.span(earlier)).str());
    if (constexpr std::size_t mostStems = 8;
        firstWritten[statement.function].size() < mostStems &&
        llvm::none_of(firstWritten[statement.function],
                      [&](TokenRange earlier) { return stemOf(tokens[earlier.last]) == stem; }))
      firstWritten[statement.function].push_back(statement.operands.front());
    // From sm_100 on, floats live in the same untyped registers as integers, and only their users tell.
    for (const char *constant : {"1", "1.0"})
      if (!addresses.contains({statement.function, result}) &&
          (StringRef(constant) == "1" ? !stem.starts_with("f") : !stem.starts_with("p")))
        values.emplace_back(constant);
    for (const std::string &value : values) {
      Edits edits = {erase(tokens.span(statement.range))};
      for (const TokenRange mention : mentions[{statement.function, result}])
        if (mention.first > statement.range.last)
          edits.push_back({tokens.span(mention), value});
      candidates.push_back({edits});
    }
  }
  return candidates;
}

} // namespace cushrink::passes
