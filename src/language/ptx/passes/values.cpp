// Before:  ld.global.u32 %r1, [%rd4];  neg.s32 %r2, %r1;  add.s32 %r3, %r2, 7;  st.global.u32 [%rd9], %r3;
// After:   ld.global.b32 %r1, [in1];   neg.s32 %r2, %r1;  st.global.b32 [out2], %r2;
// What leads up to the wrong instruction becomes the value that it had, and what follows it a plain store.

#include "cushrink/language/ptx/declarations.h"
#include "cushrink/language/ptx/flow.h"
#include "cushrink/language/ptx/passes.h"

#include <set>

namespace cushrink::passes {
namespace {

/// Each value has this much room, in a variable of one for each thread or for each result.
constexpr std::size_t valueBytes = sizeof(std::uint64_t);

bool canBeStored(unsigned bits) { return bits == 16 || bits == 32 || bits == 64; }

std::string unusedName(const Tokens &tokens, StringRef stem, int seed) {
  std::string name = formatted("{}{}", stem, seed);
  while (StringRef(tokens.text()).contains(name))
    name += '_';
  return name;
}

/// By the token that names a result: its last value in some thread.
std::map<int, std::uint64_t>
valuesOfResults(const Tokens &tokens, const std::vector<ptx::Statement> &statements, ReadVariable read) {
  const ptx::Registers registers(tokens, statements);
  std::vector<int> results;
  Edits edits(1);
  for (const ptx::Statement &statement : statements) {
    std::string stores;
    for (const TokenRange result :
         ptx::isPure(tokens, statement) ? ptx::resultsOf(statement) : std::vector<TokenRange>())
      if (const unsigned bits = registers.at(result.last).bits; canBeStored(bits)) {
        stores += formatted("\n{}st.global.b{} [cushrink_values+{}], {};", ptx::guardOf(tokens, statement),
                            bits, results.size() * valueBytes, tokens.textOf(tokens.span(result)));
        results.push_back(result.last);
      }
    edits.push_back(insert(tokens.span(statement.range.last).end, stores));
  }
  llvm::erase_if(edits, [](const Edit &edit) { return edit.text.empty(); });
  edits.insert(edits.begin(), insert(ptx::afterHeading(tokens, statements),
                                     formatted(".global .align 8 .b8 cushrink_values[{}];\n",
                                               (results.size() + 1) * valueBytes)));
  const std::string bytes = read(applyEdits(tokens.text(), edits), "cushrink_values");
  std::map<int, std::uint64_t> values;
  for (std::size_t at = 0; at < results.size() && (at + 1) * valueBytes <= bytes.size(); ++at)
    std::memcpy(&values[results[at]], bytes.data() + at * valueBytes, valueBytes);
  return values;
}

/// Sets `%place` to this thread's cell of the array.
std::string codeForCell(const Axes &axes, StringRef array) {
  std::string code = ".reg .b32 %thread, %index; .reg .b64 %place;";
  for (const auto [at, axis] : llvm::enumerate(axes))
    code += at == 0 ? formatted(" mov.u32 %thread, %{};", axis.first)
                    : formatted(" mov.u32 %index, %{}; mad.lo.u32 %thread, %thread, {}, %index;", axis.first,
                                axis.second);
  return code +
         formatted(" mov.u64 %place, {}; mad.wide.u32 %place, %thread, {}, %place;", array, valueBytes);
}

/// Deletes the entry's instructions that can only run after this one has run for the last time.
Edits eraseAfter(const Tokens &tokens, const std::vector<ptx::Statement> &statements,
                 const ptx::Statement &last) {
  std::set<StringRef> labels;
  Edits edits;
  const ptx::Statement *end = &last;
  const llvm::ArrayRef all = statements;
  for (const ptx::Statement *at = all.begin(); at != all.end() && ptx::isEntry(tokens, all[last.function]);
       ++at) {
    const StringRef opcode = at->function == last.function ? ptx::opcodeOf(tokens, *at) : "";
    // A loop around it, or around such a loop, stays whole.
    if (at > end && opcode.starts_with("br") && labels.contains(tokens[at->operands.front().first])) {
      end = at;
      edits.clear();
    } else if (at > end && !opcode.empty() && opcode != "ret") {
      edits.push_back(erase(tokens.span(at->range)));
    }
    if (at <= end && at->kind == ptx::StatementKind::Label)
      labels.insert(tokens[at->range.first]);
  }
  return edits;
}

} // namespace

Candidates storeEarlierInPtx(const Tokens &tokens, const Axes &axes) {
  // Of a long kernel a sample is enough to halve it. Each replay reads every thread's cell back.
  constexpr std::size_t mostCandidates = 64, mostThreads = 1 << 17;
  const bool isOneThread = axes.empty();
  std::size_t threads = 1;
  for (const auto &axis : axes)
    threads *= axis.second;
  const std::vector<ptx::Statement> statements = ptx::parse(tokens);
  const ptx::Registers registers(tokens, statements);
  Edits stores;
  std::vector<std::pair<const ptx::Statement *, TokenRange>> results;
  for (const ptx::Statement &statement : statements) {
    const StringRef opcode = ptx::opcodeOf(tokens, statement);
    if (startsWithAny(opcode, {"st.", "red."}) && !containsAny(opcode, {".shared", ".local", ".param"}))
      stores.push_back(erase(tokens.span(statement.range)));
    else if (ptx::isPure(tokens, statement) && !startsWithAny(opcode, {"ld.param", "cvta", "mov"}))
      if (const TokenRange result = ptx::resultsOf(statement).front();
          canBeStored(registers.at(result.last).bits))
        results.emplace_back(&statement, result);
  }
  Candidates candidates;
  const std::size_t count =
      stores.empty() || threads > mostThreads ? 0 : std::min(results.size(), mostCandidates);
  for (std::size_t turn = 1; turn <= count; ++turn) {
    const auto [statement, result] = results[turn * results.size() / count - 1];
    const std::string name = unusedName(tokens, "out", result.last);
    const unsigned bits = registers.at(result.last).bits;
    const std::string store = formatted("{}st.global.b{} [{}], {};", ptx::guardOf(tokens, *statement), bits,
                                        isOneThread ? name : "%place", tokens.textOf(tokens.span(result)));

    const Span span = tokens.span(statement->range);
    Edits edits = stores;
    llvm::append_range(edits, eraseAfter(tokens, statements, *statement));
    edits.push_back(insert(
        span.end, isOneThread ? "\n" + store : formatted("\n{{ {} {} }", codeForCell(axes, name), store)));
    edits.push_back(insert(ptx::afterHeading(tokens, statements),
                           isOneThread
                               ? formatted(".global .b{} {};\n", bits, name)
                               : formatted(".global .align 8 .b8 {}[{}];\n", name, threads * valueBytes)));
    candidates.push_back({edits});
  }
  return candidates;
}

Candidates replacePtxByValues(const Tokens &tokens, ReadVariable read) {
  const std::vector<ptx::Statement> statements = ptx::parse(tokens);
  const ptx::Registers registers(tokens, statements);
  const std::map<int, std::uint64_t> values = valuesOfResults(tokens, statements, read);
  Candidates candidates;
  for (const ptx::Statement &statement : statements) {
    const std::vector<TokenRange> results = ptx::resultsOf(statement);
    const bool isProduct = ptx::scaleOf(tokens, statement).has_value();
    if (!(ptx::isPure(tokens, statement) || isProduct) || results.size() == statement.registers.size())
      continue;
    const Span span = tokens.span(statement.range);
    // As constants, which the optimiser sees through, and as variables, which it does not.
    std::string moves;
    std::string loads;
    std::string variables;
    bool isAddress = false;
    for (const TokenRange result : results) {
      const StringRef name = tokens.textOf(tokens.span(result));
      const unsigned bits = registers.at(result.last).bits;
      // A product's results cannot be read until it has been waited for, and 0 would hide what follows.
      const std::uint64_t unknown = isProduct ? std::bit_cast<std::uint32_t>(1.0F) : 0;
      const std::uint64_t value = values.contains(result.last) ? values.at(result.last) : unknown;
      const std::string variable = unusedName(tokens, "in", result.last);
      isAddress = isAddress || (value >> 40 != 0 && value >> 48 == 0);
      moves += bits == 1 ? formatted("mov.pred {}, 1;\n", name)
                         : formatted("mov.b{} {}, {};\n", bits, name, value);
      loads += bits == 1 ? formatted("mov.pred {}, 0;\n", name)
                         : formatted("ld.global.b{} {}, [{}];\n", bits, name, variable);
      variables += bits == 1 ? "" : formatted(".global .b{} {} = {};\n", bits, variable, value);
    }
    if (isAddress)
      continue;
    candidates.push_back({{{span, moves}}});
    candidates.push_back({{{span, variables + loads}}});
  }
  return candidates;
}

} // namespace cushrink::passes
