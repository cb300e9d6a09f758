#include "cushrink/investigation/wrong_code/code/instrument.h"

#include "cushrink/language/ptx/declarations.h"
#include "cushrink/language/ptx/ptx.h"

#include <map>

namespace cushrink {
namespace {

using ptx::Statement;
using ptx::StatementKind;

constexpr StringRef touchHeading = ".func cushrink_touch(.reg .b64 %address, .reg .b32 %size)";

// The offsets are those of `UndoLog`'s Control and Entry. A granule is read before it is claimed, and no
// thread writes to it before it is claimed, so whoever wins has the old bytes and nobody need wait.
constexpr StringRef undoLogCode = R"(
{
.reg .pred %p; .reg .b32 %slot, %step, %mask, %n, %m, %w<8>; .reg .b64 %log, %key, %hash, %table, %at, %seen, %none;
isspacep.global %p, %address; @!%p bra DONE;
ld.global.u64 %log, [cushrink_log]; ld.global.u64 %table, [%log]; ld.global.u32 %mask, [%log+16];
and.b64 %key, %address, -32; shr.u64 %hash, %key, 10; mul.lo.u64 %hash, %hash, 0x9E3779B97F4A7C15;
mov.b64 {%step, %slot}, %hash; shr.u32 %step, %step, 7; or.b32 %step, %step, 1;
cvt.u32.u64 %n, %key; shr.u32 %n, %n, 5; add.u32 %slot, %slot, %n;
NEXT:
add.u32 %slot, %slot, %step; and.b32 %slot, %slot, %mask; mad.wide.u32 %at, %slot, 8, %table;
ld.volatile.global.u64 %seen, [%at];
setp.eq.u64 %p, %seen, %key; @%p bra DONE;
setp.ne.u64 %p, %seen, 0; @%p bra NEXT;
ld.volatile.global.u32 %n, [%log+24]; ld.global.u32 %m, [%log+20]; setp.gt.u32 %p, %n, %m; @%p exit;
ld.volatile.global.v4.u32 {%w0, %w1, %w2, %w3}, [%key]; ld.volatile.global.v4.u32 {%w4, %w5, %w6, %w7}, [%key+16];
or.b32 %n, %w0, %w4; ld.global.u32 %m, [%log+32]; and.b32 %n, %n, %m; cvt.u64.u32 %none, %n;
atom.global.cas.b64 %seen, [%at], %none, %key;
setp.eq.u64 %p, %seen, %key; @%p bra DONE;
setp.ne.u64 %p, %seen, 0; @%p bra NEXT;
atom.global.add.u32 %n, [%log+24], 1; ld.global.u64 %table, [%log+8]; mad.wide.u32 %table, %n, 80, %table;
st.global.v2.u64 [%table], {%key, %at};
st.global.v4.u32 [%table+16], {%w0, %w1, %w2, %w3}; st.global.v4.u32 [%table+32], {%w4, %w5, %w6, %w7};
DONE:
ret;
}
.visible .entry cushrink_settle(.param .u64 cushrink_control, .param .u64 cushrink_actions)
{
.reg .pred %p, %q; .reg .b32 %word, %stride, %n, %m, %actions, %value; .reg .b64 %log, %entry, %at, %offset, %slot;
ld.param.u64 %log, [cushrink_control]; ld.param.u32 %actions, [cushrink_actions];
mov.u32 %word, %ctaid.x; mov.u32 %stride, %ntid.x; mov.u32 %n, %tid.x; mad.lo.u32 %word, %word, %stride, %n;
mov.u32 %n, %nctaid.x; mul.lo.u32 %stride, %stride, %n;
NEXT:
shr.u32 %n, %word, 3; ld.global.u32 %m, [%log+24]; setp.ge.u32 %p, %n, %m; @%p ret;
ld.global.u64 %entry, [%log+8]; mad.wide.u32 %entry, %n, 80, %entry; ld.global.v2.u64 {%at, %slot}, [%entry];
and.b32 %n, %word, 7; mul.wide.u32 %offset, %n, 4; add.u64 %at, %at, %offset; add.u64 %entry, %entry, %offset;
ld.global.u32 %value, [%at];
and.b32 %n, %actions, 1; setp.ne.u32 %p, %n, 0; @%p st.global.u32 [%entry+48], %value;
and.b32 %n, %actions, 2; setp.ne.u32 %q, %n, 0; ld.global.u32 %m, [%entry+48];
setp.ne.and.u32 %p, %m, %value, %q; @%p st.global.u32 [%log+28], 1;
and.b32 %n, %actions, 4; setp.ne.u32 %q, %n, 0; ld.global.u32 %m, [%entry+16];
setp.ne.and.u32 %p, %m, %value, %q; @%p st.global.u32 [%at], %m;
and.b32 %n, %actions, 8; setp.ne.u32 %p, %n, 0; @%p st.global.u64 [%slot], 0;
add.u32 %word, %word, %stride; bra NEXT;
}
.visible .entry cushrink_cover(.param .u64 cushrink_start, .param .u64 cushrink_granules)
{
.reg .pred %p; .reg .b32 %n, %m; .reg .b64 %granule, %stride, %start, %count, %at;
ld.param.u64 %start, [cushrink_start]; ld.param.u64 %count, [cushrink_granules];
mov.u32 %n, %tid.x; cvt.u64.u32 %granule, %n; mov.u32 %n, %ctaid.x; mov.u32 %m, %ntid.x;
mad.wide.u32 %granule, %n, %m, %granule; mov.u32 %n, %nctaid.x; mul.wide.u32 %stride, %n, %m;
NEXT:
setp.ge.u64 %p, %granule, %count; @%p ret;
mad.lo.u64 %at, %granule, 32, %start; call cushrink_touch, (%at, 1);
add.u64 %granule, %granule, %stride; bra NEXT;
}
)";

/// The call of `cushrink_touch` that goes before an instruction; empty if it needs none.
std::string touchFor(const Tokens &tokens, const Statement &statement, const ptx::Registers &registers,
                     bool reads) {
  const StringRef opcode = ptx::opcodeOf(tokens, statement);
  const StringRef operation = opcode.split('.').first;
  const bool copies = startsWithAny(opcode, {"cp.async.ca", "cp.async.cg"});
  const bool loads = copies || isOneOf(operation, {"ld", "ldu"});
  if (!(loads ? reads : isOneOf(operation, {"st", "atom", "red"})) ||
      (!copies && containsAny(opcode, {".shared", ".local", ".param", ".const"})))
    return "";
  const TokenRange address = statement.operands.at(isOneOf(operation, {"st", "red"}) ? 0 : 1);
  const std::vector<TokenRange> base = ptx::registersIn(statement, address);
  if (base.empty() || registers.at(base.front().last).bits == 32)
    return "";
  std::string call = formatted("{}call cushrink_touch, (%cushrink_address, {});",
                               ptx::guardOf(tokens, statement), copies ? 1 : ptx::bytesMovedBy(opcode));
  // A copy of no bytes may have any address.
  if (const unsigned bits =
          copies && statement.operands.size() > 3 ? registers.at(statement.operands[3].last).bits : 0;
      bits == 1 || bits == 32)
    call = formatted(".reg .pred %cushrink_none; {} %cushrink_none, {}{}; @%cushrink_none bra CUSHRINK_NONE; "
                     "{} CUSHRINK_NONE:",
                     bits == 1 ? "mov.pred" : "setp.eq.u32",
                     tokens.textOf(tokens.span(statement.operands[3])), bits == 1 ? "" : ", 0", call);
  return formatted("{{ .reg .b64 %cushrink_address; add.s64 %cushrink_address, {}, {}; {} }\n",
                   tokens.textOf(tokens.span(base.front())), ptx::offsetIn(tokens, address, base.front()),
                   call);
}

/// `before` gives any further code that goes before a statement.
std::string withTouches(const Tokens &tokens, const std::vector<Statement> &statements,
                        const ptx::Registers &registers, bool reads, StringRef declarations,
                        llvm::function_ref<std::string(const Statement &)> before) {
  Edits edits = {
      insert(ptx::afterHeading(tokens, statements), formatted("{}\n{};\n", declarations, touchHeading))};
  for (const Statement &statement : statements)
    if (std::string code = before(statement) + touchFor(tokens, statement, registers, reads); !code.empty())
      edits.push_back(insert(tokens.span(statement.range.first).begin, std::move(code)));
  return applyEdits(tokens.text(), edits) + "\n" + touchHeading.str();
}

/// At most a few, by closing the smallest gaps.
std::vector<std::pair<Address, Address>> stretchesOf(const Launch &launch) {
  constexpr std::size_t most = 32;
  std::vector<std::pair<Address, Address>> stretches;
  for (Address gap = 0; gap == 0 || stretches.size() > most; gap = 4 * gap + 1) {
    stretches.clear();
    for (const Region &region : launch.regions) {
      if (!region.name.empty())
        continue;
      if (stretches.empty() || region.address > stretches.back().second + gap)
        stretches.emplace_back(region.address, 0);
      stretches.back().second = region.end();
    }
  }
  return stretches;
}

/// Whether the statement names a variable of global memory in an address, and reaches past its end.
bool overruns(const Tokens &tokens, const Statement &statement, const std::vector<ptx::Variable> &variables) {
  return llvm::any_of(statement.operands, [&](TokenRange address) {
    const TokenRange base{address.first + 1, address.first + 1};
    const auto variable = llvm::find_if(variables, [&](const ptx::Variable &each) {
      return tokens[address.first] == "[" && each.space == "global" && each.name == tokens[base.first];
    });
    std::size_t offset = 0;
    return variable != variables.end() &&
           (ptx::offsetIn(tokens, address, base).getAsInteger(0, offset) ||
            offset + ptx::bytesMovedBy(ptx::opcodeOf(tokens, statement)) > variable->bytes);
  });
}

/// Lines that set `%cushrink_wrong` if the statement reaches past its local or shared variables; empty if it
/// does not plainly reach for those.
std::string boundsCheckFor(const Tokens &tokens, const Statement &statement, const ptx::Registers &registers,
                           const std::vector<ptx::Variable> &variables) {
  const StringRef opcode = ptx::opcodeOf(tokens, statement);
  const StringRef space = ptx::hasModifier(opcode, "local") ? "local" : "shared";
  if (!startsWithAny(opcode, {"ld.", "st."}) || !ptx::hasModifier(opcode, space) ||
      opcode.contains("cluster") || statement.guard.size() > 0)
    return "";
  const TokenRange address = statement.operands.at(opcode.starts_with("st") ? 0 : 1);
  const std::vector<TokenRange> base = ptx::registersIn(statement, address);
  if (base.empty())
    return "";
  std::string code =
      formatted(".reg .b32 %cushrink_at, %cushrink_from, %cushrink_size; cvt.u32.u{} %cushrink_at, {}; "
                "add.s32 %cushrink_at, %cushrink_at, {}; mov.pred %cushrink_wrong, 1;",
                registers.at(base.front().last).bits, tokens.textOf(tokens.span(base.front())),
                ptx::offsetIn(tokens, address, base.front()));
  for (const ptx::Variable &variable : variables)
    if (variable.space == space)
      code += formatted(" mov.u32 %cushrink_from, {}; sub.u32 %cushrink_from, %cushrink_at, %cushrink_from; "
                        "mov.u32 %cushrink_size, {}; setp.ge.and.u32 %cushrink_wrong, %cushrink_from, "
                        "%cushrink_size, %cushrink_wrong;",
                        variable.name,
                        variable.bytes == 0 ? "%dynamic_smem_size" : std::to_string(variable.bytes));
  return code;
}

} // namespace

std::string withUndoLog(const std::string &ptx, bool reads) {
  const Tokens tokens(ptx, ptxLexer);
  const std::vector<Statement> statements = ptx::parse(tokens);
  return withTouches(tokens, statements, ptx::Registers(tokens, statements), reads,
                     ".global .align 8 .u64 cushrink_log;", [](const Statement &) { return ""; }) +
         undoLogCode.str();
}

std::string besideProgram(const std::string &ptx, std::vector<shadowing::Variable> &variables) {
  const Tokens tokens(replaceAll(ptx, "vprintf", "cushrink_printf"), ptxLexer);
  const std::vector<Statement> statements = ptx::parse(tokens);
  std::map<StringRef, std::string> pointers;
  std::map<const Statement *, StringRef> declared;
  for (const ptx::Variable &variable : ptx::variablesIn(tokens, statements)) {
    if (variable.declaration->function >= 0 || !isOneOf(variable.space, {"global", "const"}) ||
        startsWithAny(variable.name, {"$", "__unnamed"}))
      continue;
    const bool isConstant = variable.space == "const";
    if (!isConstant) {
      pointers[variable.name] = formatted("cushrink_at_{}", variables.size());
      declared[variable.declaration] = variable.name;
    }
    variables.push_back(
        {variable.name.str(), isConstant ? variable.name.str() : pointers[variable.name], isConstant});
  }
  Edits edits;
  for (const Statement &statement : statements) {
    const Span span = tokens.span(statement.range);
    if (declared.contains(&statement)) {
      edits.push_back(insert(span.end, formatted("\n.global .align 8 .u64 {} = generic({});",
                                                 pointers[declared[&statement]], declared[&statement])));
    } else if (statement.kind == StatementKind::Declaration &&
               ptx::nameOf(tokens, statement) == "cushrink_printf") {
      edits.push_back(
          {span, tokens.textOf(span).drop_front(std::strlen(".extern")).drop_back().str() + "{ ret; }"});
    } else if (!statement.operands.empty()) {
      for (int at = statement.operands.front().first; at < statement.range.last; ++at) {
        if (!ptx::isSymbol(tokens, at) || !pointers.contains(tokens[at]))
          continue;
        edits.push_back(
            {span, formatted("{{ .reg .b64 %cushrink_variable; ld.global.u64 %cushrink_variable, [{}]; "
                             "{}%cushrink_variable{} }",
                             pointers[tokens[at]], tokens.textOf({span.begin, tokens.span(at).begin}),
                             tokens.textOf({tokens.span(at).end, span.end}))});
        break;
      }
    }
  }
  return applyEdits(tokens.text(), edits);
}

std::string withGuards(const std::string &ptx, const Launch &launch, double seconds) {
  const auto endsIf = [](const std::string &condition) {
    return formatted("{{ .reg .pred %cushrink_wrong; .reg .b64 %cushrink_now; {} @%cushrink_wrong "
                     "st.global.u32 [{}], 1; @%cushrink_wrong exit; }\n",
                     condition, strayedVariable);
  };
  const Tokens tokens(ptx, ptxLexer);
  const std::vector<Statement> statements = ptx::parse(tokens);
  const ptx::Registers registers(tokens, statements);
  const std::vector<ptx::Variable> variables = ptx::variablesIn(tokens, statements);
  // A function may be handed the address of a variable that it cannot name.
  const bool isOneFunction = llvm::count_if(statements, [](const Statement &statement) {
                               return statement.kind == StatementKind::Function;
                             }) == 1;
  int function = -1;
  const auto before = [&](const Statement &statement) {
    std::string code;
    if (statement.function >= 0 && std::exchange(function, statement.function) != statement.function)
      code = formatted(".reg .b64 %cushrink_end; mov.u64 %cushrink_end, %globaltimer; add.u64 %cushrink_end, "
                       "%cushrink_end, {};\n",
                       static_cast<std::uint64_t>(seconds * std::nano::den));
    const StringRef opcode = ptx::opcodeOf(tokens, statement);
    if (startsWithAny(opcode, {"bra", "brx"}))
      code += endsIf(
          "mov.u64 %cushrink_now, %globaltimer; setp.gt.u64 %cushrink_wrong, %cushrink_now, %cushrink_end;");
    else if (startsWithAny(opcode, {"div.s", "div.u", "rem."}) && statement.guard.size() == 0)
      code += endsIf(formatted("setp.eq.{} %cushrink_wrong, {}, 0;", opcode.rsplit('.').second,
                               tokens.textOf(tokens.span(statement.operands.back()))));
    else if (overruns(tokens, statement, variables))
      code += endsIf("mov.pred %cushrink_wrong, 1;");
    else if (const std::string check = boundsCheckFor(tokens, statement, registers, variables);
             isOneFunction && !check.empty())
      code += endsIf(check);
    return code;
  };
  std::string checks;
  const auto allow = [&](const std::string &start, std::size_t bytes) {
    checks +=
        formatted("mov.u64 %start, {0}; sub.u64 %start, %address, %start; setp.lt.u64 %p, %start, {1}; "
                  "add.u64 %start, %start, %bytes; setp.le.and.u64 %p, %start, {1}, %p; @%p bra DONE;\n",
                  start, bytes);
  };
  for (const auto &[start, end] : stretchesOf(launch))
    allow(std::to_string(start), end - start);
  for (const ptx::Variable &variable : variables)
    if (variable.space == "global" && variable.declaration->function < 0)
      allow(variable.name.str(), variable.bytes);
  return withTouches(tokens, statements, registers, /*reads=*/true,
                     formatted(".global .u32 {};", strayedVariable), before) +
         formatted(R"(
{{
.reg .pred %p; .reg .b32 %low; .reg .b64 %start, %bytes;
cvt.u64.u32 %bytes, %size;
cvt.u32.u64 %low, %address; rem.u32 %low, %low, %size; setp.ne.u32 %p, %low, 0; @%p bra WRONG;
isspacep.global %p, %address; @!%p bra DONE;
{}WRONG:
st.global.u32 [{}], 1; exit;
DONE:
ret;
}
)",
                   checks, strayedVariable);
}

} // namespace cushrink
