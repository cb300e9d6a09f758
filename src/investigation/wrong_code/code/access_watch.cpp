#include "cushrink/investigation/wrong_code/code/access_watch.h"

#include "cushrink/investigation/wrong_code/code/instrument.h"
#include "cushrink/investigation/wrong_code/code/register_watch.h"
#include "cushrink/investigation/wrong_code/code/variants.h"
#include "cushrink/language/ptx/declarations.h"
#include "cushrink/language/ptx/flow.h"
#include "cushrink/language/ptx/ptx.h"

#include <bit>

namespace cushrink {
namespace {

/// More than any block has.
constexpr std::size_t mostSharedBytes = 256 << 10;

// Each two bytes have a cell with the mark of their last writer, and then that of their last reader. A mark
// is a count of barriers above ten bits that name a thread, so two that differ only in those have met.
// Global memory has the second half of the cells. Its places share them, so a hash of the rest of the address
// is mixed into the count. Its threads are named with their blocks, and it may be read before it is written.
constexpr const char *meetingCode = R"(
.global .align 8 .b8 cushrink_cells[{0}];
.func cushrink_meet(.reg .b64 %address, .reg .b32 %bytes, .reg .b32 %writes, .reg .b32 %global, .reg .b32 %barriers, .reg .b32 %number)
{{
.reg .pred %p, %stores, %shared; .reg .b32 %at, %block, %mark, %writer, %reader, %end, %n, %m; .reg .b64 %cell, %hash;
mov.u32 %block, %ctaid.z; mov.u32 %n, %nctaid.y; mov.u32 %m, %ctaid.y; mad.lo.u32 %block, %block, %n, %m;
mov.u32 %n, %nctaid.x; mov.u32 %m, %ctaid.x; mad.lo.u32 %block, %block, %n, %m;
setp.eq.u32 %shared, %global, 0; setp.ne.and.u32 %p, %block, 0, %shared; @%p bra DONE;
isspacep.global %p, %address; or.pred %p, %p, %shared; @!%p bra DONE;
mov.u32 %mark, %tid.z; mov.u32 %n, %ntid.y; mov.u32 %m, %tid.y; mad.lo.u32 %mark, %mark, %n, %m;
mov.u32 %n, %ntid.x; mov.u32 %m, %tid.x; mad.lo.u32 %mark, %mark, %n, %m; shr.u32 %mark, %mark, {2};
mad.lo.u32 %mark, %block, 33, %mark; and.b32 %mark, %mark, 1023;
shr.u64 %hash, %address, {5}; mul.lo.u64 %hash, %hash, 0x9E3779B97F4A7C15; mov.b64 {{%m, %n}, %hash;
selp.u32 %n, 0, %n, %shared; add.u32 %n, %n, %barriers; mad.lo.u32 %mark, %n, 1024, %mark;
cvt.u32.u64 %at, %address; and.b32 %at, %at, {4}; add.u32 %end, %at, %bytes; setp.ne.u32 %stores, %writes, 0;
NEXT:
and.b32 %n, %at, {4}; mad.lo.u32 %n, %global, {3}, %n; mov.u64 %cell, cushrink_cells; mad.wide.u32 %cell, %n, 4, %cell;
@%stores bra STORES;
atom.global.exch.b32 %n, [%cell+4], %mark; atom.global.or.b32 %writer, [%cell], 0; mov.u32 %reader, 0;
setp.eq.and.u32 %p, %writer, 0, %shared; @%p bra MET; bra JUDGE;
STORES:
atom.global.exch.b32 %writer, [%cell], %mark; atom.global.or.b32 %reader, [%cell+4], 0;
JUDGE:
xor.b32 %writer, %writer, %mark; sub.u32 %writer, %writer, 1; xor.b32 %reader, %reader, %mark; sub.u32 %reader, %reader, 1;
min.u32 %n, %writer, %reader; setp.lt.u32 %p, %n, 1023; @%p bra MET;
add.u32 %at, %at, 2; setp.lt.u32 %p, %at, %end; @%p bra NEXT;
bra DONE;
MET:
mov.u64 %cell, {1}; mad.wide.u32 %cell, %number, 4, %cell; atom.global.exch.b32 %n, [%cell], 1;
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

enum class Space : std::uint8_t { None, Shared, Global };

/// Of a load or a store that may race. A generic address is watched if it turns out to be a global one.
Space spaceOf(StringRef opcode) {
  const bool isPlain = startsWithAny(opcode, {"ld.", "st."});
  // With fewer than four matrices, some threads' addresses mean nothing.
  if (ptx::hasModifier(opcode, "shared"))
    return isPlain || (startsWithAny(opcode, {"ldmatrix", "stmatrix"}) && ptx::hasModifier(opcode, "x4"))
               ? Space::Shared
               : Space::None;
  // Neighbouring bytes share a cell.
  return isPlain && ptx::bytesMovedBy(opcode) > 1 &&
                 !containsAny(opcode, {".local", ".param", ".const", ".nc", ".volatile", ".relaxed",
                                       ".acquire", ".release"})
             ? Space::Global
             : Space::None;
}

/// The call that goes before a load or a store; empty for one of a filling or a guard.
std::string meetingFor(const Tokens &tokens, const ptx::Statement &statement, const ptx::Registers &registers,
                       std::size_t number) {
  constexpr unsigned rowBytes = 16;
  const StringRef opcode = ptx::opcodeOf(tokens, statement);
  const TokenRange address = addressOf(tokens, statement);
  const std::vector<TokenRange> named = ptx::registersIn(statement, address);
  const TokenRange base = named.empty() ? TokenRange{address.first + 1, address.first + 1} : named.front();
  if (isOneOf(tokens.textOf(tokens.span(base)), {fillingRegister, strayedVariable}))
    return "";
  return formatted("{{ .reg .b64 %cushrink_at; {} %cushrink_at, {}; add.s64 %cushrink_at, %cushrink_at, {}; "
                   "{}call cushrink_meet, (%cushrink_at, {}, {}, {}, %cushrink_barriers, {}); }\n",
                   named.empty() ? "mov.u64" : formatted("cvt.u64.u{}", registers.at(base.last).bits),
                   tokens.textOf(tokens.span(base)), ptx::offsetIn(tokens, address, base),
                   ptx::guardOf(tokens, statement),
                   opcode.contains("matrix") ? rowBytes : ptx::bytesMovedBy(opcode),
                   opcode.starts_with("st") ? 1 : 0, spaceOf(opcode) == Space::Global ? 1 : 0, number);
}

/// Sets a note if `test`, an instruction with the given guard, sets `%cushrink_unset`.
std::string noteIf(StringRef guard, StringRef test, std::size_t number) {
  return formatted(" {{ .reg .pred %cushrink_unset; mov.pred %cushrink_unset, 0; {}{}; "
                   "@%cushrink_unset st.global.u32 [{}+{}], 1; }",
                   guard, test, notesVariable, number * sizeof(std::uint32_t));
}

/// What goes after a load, to note that it has got the filling; empty for any other statement. Real data is
/// too often like the filling in fewer than 32 bits.
std::string fillingCheckFor(const Tokens &tokens, const ptx::Statement &statement,
                            const ptx::Registers &registers, std::size_t number) {
  const StringRef opcode = ptx::opcodeOf(tokens, statement);
  const unsigned bits = ptx::bitsOf(opcode.rsplit('.').second);
  if (!opcode.starts_with("ld.") || containsAny(opcode, {".param", ".const"}) || (bits != 32 && bits != 64))
    return "";
  std::string code;
  for (const TokenRange result : ptx::resultsOf(statement))
    if (registers.at(result.last).bits == bits)
      code += noteIf(ptx::guardOf(tokens, statement),
                     formatted("setp.eq.b{} %cushrink_unset, {}, {}", bits,
                               tokens.textOf(tokens.span(result)), filledWord(fillings[0], bits)),
                     number);
  return code;
}

} // namespace

std::set<std::string> AccessWatch::notedBy(const Bytes &words) const {
  std::set<std::string> noted;
  for (const auto [index, access] : llvm::enumerate(accesses))
    if (valueAt<std::uint32_t>(words, index * sizeof(std::uint32_t)) != 0)
      noted.insert(access);
  return noted;
}

std::optional<std::set<std::string>> AccessWatch::takeNotesFrom(Memory &memory) const {
  const bool strays = valueAt<int>(memory.back(), 0) != 0;
  memory.pop_back();
  std::set<std::string> noted = notedBy(memory.back());
  memory.pop_back();
  return strays ? std::nullopt : std::optional(std::move(noted));
}

Launch readingNotes(Launch launch) {
  launch.regions.insert(launch.regions.end(), {{notesVariable}, {strayedVariable}});
  return launch;
}

AccessWatch withAccessWatch(const std::string &ptx, const Launch &launch) {
  const Tokens tokens(ptx, ptxLexer);
  const std::vector<ptx::Statement> statements = ptx::parse(tokens);
  const ptx::Registers registers(tokens, statements);
  const auto isInEntry = [&](const ptx::Statement &statement) {
    return statement.function >= 0 && ptx::isEntry(tokens, statements[statement.function]);
  };
  const bool countsAllBarriers = llvm::none_of(statements, [&](const ptx::Statement &statement) {
    return synchronisesOtherwise(tokens, statement) ||
           (isBlockBarrier(ptx::opcodeOf(tokens, statement)) && !isInEntry(statement));
  });
  const auto isWatched = [&](Space space) {
    return space == Space::Shared ? countsAllBarriers : space == Space::Global && !launch.isOneThread();
  };
  Edits edits = {insert(ptx::afterHeading(tokens, statements), "")};
  Words accesses;
  bool hasMeetings = false;
  for (const ptx::Statement &statement : statements) {
    const StringRef opcode = ptx::opcodeOf(tokens, statement);
    const Span span = tokens.span(statement.range);
    // What sets up a launch has ended before that begins.
    const bool mayMeet =
        isInEntry(statement) && ptx::nameOf(tokens, statements[statement.function]) != setupKernel;
    if (ptx::isEntry(tokens, statement))
      edits.push_back(insert(tokens.span(tokens.partner(statement.range.last)).end,
                             " .reg .b32 %cushrink_barriers; mov.u32 %cushrink_barriers, 1;"));
    else if (mayMeet && isBlockBarrier(opcode))
      edits.push_back(insert(span.begin, ptx::guardOf(tokens, statement) +
                                             "add.u32 %cushrink_barriers, %cushrink_barriers, 1; "));
    const std::string before = mayMeet && isWatched(spaceOf(opcode))
                                   ? meetingFor(tokens, statement, registers, accesses.size())
                                   : "";
    const std::string after = fillingCheckFor(tokens, statement, registers, accesses.size());
    if (before.empty() && after.empty())
      continue;
    hasMeetings = hasMeetings || !before.empty();
    edits.push_back({span, before + tokens.textOf(span).str() + after});
    accesses.push_back(formatted("{} {}", opcode, tokens.textOf(tokens.span(addressOf(tokens, statement)))));
  }
  const auto noteRead = [&](const ptx::Statement &statement, StringRef name, StringRef guard,
                            StringRef isUnset) {
    accesses.push_back(formatted("{} {}", ptx::opcodeOf(tokens, statement), name));
    return noteIf(guard, formatted("mov.pred %cushrink_unset, {}", isUnset), accesses.size() - 1);
  };
  llvm::append_range(edits, watchingRegisters(tokens, statements, registers, noteRead));
  if (accesses.empty())
    return {ptx};
  // The threads of a warp that has barriers of its own count as one.
  constexpr int laneBits = 5;
  edits.front().text = formatted("\n.global .align 4 .b32 {}[{}];\n", notesVariable, accesses.size());
  if (hasMeetings)
    edits.front().text += formatted(meetingCode, 2 * mostSharedBytes * sizeof(std::uint32_t), notesVariable,
                                    StringRef(ptx).contains("bar.warp") ? laneBits : 0, mostSharedBytes,
                                    mostSharedBytes - 2, std::countr_zero(mostSharedBytes));
  return {appliedInOrder(ptx, std::move(edits)), accesses};
}

} // namespace cushrink
