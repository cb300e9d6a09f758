#include "cushrink/investigation/wrong_code/code/races.h"

#include "cushrink/investigation/wrong_code/code/variants.h"
#include "cushrink/language/ptx/declarations.h"
#include "cushrink/language/ptx/ptx.h"

namespace cushrink {
namespace {

/// More than any block has.
constexpr std::size_t mostSharedBytes = 256 << 10;

// Each two bytes have a cell with the mark of their last writer, and then that of their last reader. A mark
// is a count of barriers above ten bits that name a thread, so two that differ only in those have met.
constexpr const char *meetingCode = R"(
.global .align 8 .b8 cushrink_cells[{0}];
.global .align 4 .b32 cushrink_met[{1}];
.func cushrink_meet(.reg .b32 %at, .reg .b32 %bytes, .reg .b32 %writes, .reg .b32 %barriers, .reg .b32 %number)
{{
.reg .pred %p, %stores; .reg .b32 %mark, %writer, %reader, %end, %n, %m; .reg .b64 %cell;
mov.u32 %n, %ctaid.x; mov.u32 %m, %ctaid.y; or.b32 %n, %n, %m; mov.u32 %m, %ctaid.z; or.b32 %n, %n, %m;
setp.ne.u32 %p, %n, 0; @%p bra DONE;
mov.u32 %mark, %tid.z; mov.u32 %n, %ntid.y; mov.u32 %m, %tid.y; mad.lo.u32 %mark, %mark, %n, %m;
mov.u32 %n, %ntid.x; mov.u32 %m, %tid.x; mad.lo.u32 %mark, %mark, %n, %m; shr.u32 %mark, %mark, {2};
mad.lo.u32 %mark, %barriers, 1024, %mark; add.u32 %end, %at, %bytes; setp.ne.u32 %stores, %writes, 0;
NEXT:
and.b32 %n, %at, {3}; mov.u64 %cell, cushrink_cells; mad.wide.u32 %cell, %n, 4, %cell;
@%stores bra STORES;
atom.global.exch.b32 %n, [%cell+4], %mark; atom.global.or.b32 %writer, [%cell], 0; mov.u32 %reader, 0;
setp.eq.u32 %p, %writer, 0; @%p bra MET; bra JUDGE;
STORES:
atom.global.exch.b32 %writer, [%cell], %mark; atom.global.or.b32 %reader, [%cell+4], 0;
JUDGE:
xor.b32 %writer, %writer, %mark; sub.u32 %writer, %writer, 1; xor.b32 %reader, %reader, %mark; sub.u32 %reader, %reader, 1;
min.u32 %n, %writer, %reader; setp.lt.u32 %p, %n, 1023; @%p bra MET;
add.u32 %at, %at, 2; setp.lt.u32 %p, %at, %end; @%p bra NEXT;
bra DONE;
MET:
mov.u64 %cell, cushrink_met; mad.wide.u32 %cell, %number, 4, %cell; atom.global.exch.b32 %n, [%cell], 1;
DONE:
ret;
}
)";

bool isBlockBarrier(StringRef opcode) { return opcode.starts_with("bar") && !opcode.contains(".warp"); }

bool synchronisesOtherwise(const Tokens &tokens, const ptx::Statement &statement) {
  const StringRef opcode = ptx::opcodeOf(tokens, statement);
  if (isBlockBarrier(opcode))
    return containsAny(opcode, {"arrive", "cluster"}) ||
           (opcode.contains(".sync") && statement.operands.size() > 1);
  return opcode.starts_with("mbarrier") ||
         (ptx::hasModifier(opcode, "shared") && containsAny(opcode, {"atom.", ".volatile", ".acquire"}));
}

TokenRange addressOf(const Tokens &tokens, const ptx::Statement &access) {
  return access.operands.at(ptx::opcodeOf(tokens, access).starts_with("st") ? 0 : 1);
}

/// The call that goes before a load or a store of shared memory; empty for any other statement.
std::string meetingFor(const Tokens &tokens, const ptx::Statement &statement, const ptx::Registers &registers,
                       std::size_t number) {
  constexpr unsigned rowBytes = 16;
  const StringRef opcode = ptx::opcodeOf(tokens, statement);
  // With fewer than four matrices, some threads' addresses mean nothing.
  const bool movesRows = startsWithAny(opcode, {"ldmatrix", "stmatrix"}) && ptx::hasModifier(opcode, "x4");
  if (!ptx::hasModifier(opcode, "shared") || !(movesRows || startsWithAny(opcode, {"ld.", "st."})))
    return "";
  const bool writes = opcode.starts_with("st");
  const TokenRange address = addressOf(tokens, statement);
  const std::vector<TokenRange> named = ptx::registersIn(statement, address);
  const TokenRange base = named.empty() ? TokenRange{address.first + 1, address.first + 1} : named.front();
  if (tokens.textOf(tokens.span(base)) == fillingRegister)
    return "";
  return formatted("{{ .reg .b32 %cushrink_at; {} %cushrink_at, {}; add.s32 %cushrink_at, %cushrink_at, {}; "
                   "{}call cushrink_meet, (%cushrink_at, {}, {}, %cushrink_barriers, {}); }\n",
                   named.empty() ? "mov.u32" : formatted("cvt.u32.u{}", registers.at(base.last).bits),
                   tokens.textOf(tokens.span(base)), ptx::offsetIn(tokens, address, base),
                   ptx::guardOf(tokens, statement), movesRows ? rowBytes : ptx::bytesMovedBy(opcode),
                   writes ? 1 : 0, number);
}

} // namespace

std::set<std::string> RaceWatch::notedBy(const Bytes &words) const {
  std::set<std::string> noted;
  for (const auto [index, access] : llvm::enumerate(accesses))
    if (valueAt<std::uint32_t>(words, index * sizeof(std::uint32_t)) != 0)
      noted.insert(access);
  return noted;
}

RaceWatch withRaceWatch(const std::string &ptx) {
  const Tokens tokens(ptx, ptxLexer);
  const std::vector<ptx::Statement> statements = ptx::parse(tokens);
  const ptx::Registers registers(tokens, statements);
  Edits edits = {insert(ptx::afterHeading(tokens, statements), "")};
  Words accesses;
  for (const ptx::Statement &statement : statements) {
    const bool isInEntry = statement.function >= 0 && ptx::isEntry(tokens, statements[statement.function]);
    const bool isBarrier = isBlockBarrier(ptx::opcodeOf(tokens, statement));
    if (synchronisesOtherwise(tokens, statement) || (isBarrier && !isInEntry))
      return {ptx};
    const Offset start = tokens.span(statement.range).begin;
    if (ptx::isEntry(tokens, statement))
      edits.push_back(insert(tokens.span(tokens.partner(statement.range.last)).end,
                             " .reg .b32 %cushrink_barriers; mov.u32 %cushrink_barriers, 1;"));
    else if (isBarrier)
      edits.push_back(insert(start, ptx::guardOf(tokens, statement) +
                                        "add.u32 %cushrink_barriers, %cushrink_barriers, 1; "));
    else if (std::string call = isInEntry ? meetingFor(tokens, statement, registers, accesses.size()) : "";
             !call.empty()) {
      edits.push_back(insert(start, std::move(call)));
      accesses.push_back(formatted("{} {}", ptx::opcodeOf(tokens, statement),
                                   tokens.textOf(tokens.span(addressOf(tokens, statement)))));
    }
  }
  if (accesses.empty())
    return {ptx};
  // The threads of a warp that has barriers of its own count as one.
  constexpr int laneBits = 5;
  edits.front().text = formatted(meetingCode, mostSharedBytes * sizeof(std::uint32_t), accesses.size(),
                                 StringRef(ptx).contains("bar.warp") ? laneBits : 0, mostSharedBytes - 2);
  return {applyEdits(ptx, edits), accesses};
}

} // namespace cushrink
