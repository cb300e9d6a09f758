#include "cushrink/investigation/wrong_code/code/variants.h"

#include "cushrink/investigation/wrong_code/code/kernel.h"
#include "cushrink/language/ptx/declarations.h"
#include "cushrink/language/ptx/flow.h"
#include "cushrink/language/ptx/ptx.h"
#include "cushrink/system/regex.h"

#include <numeric>

namespace cushrink {
namespace {

/// Where the entry's declarations end.
Offset startOfEntry(const Tokens &tokens, const std::vector<ptx::Statement> &statements) {
  for (const ptx::Statement &statement : statements)
    if (statement.function >= 0 && statement.kind != ptx::StatementKind::Declaration &&
        ptx::isEntry(tokens, statements[statement.function]))
      return tokens.span(statement.range.first).begin;
  return noOffset;
}

std::string loopThatFills(const ptx::Variable &variable, std::uint8_t filling) {
  const bool shared = variable.space == "shared";
  return formatted(
      "\n{{ .reg .b32 %fill_at, %fill_end, %fill_step; .reg .pred %fill_more; mov.u32 %fill_at, {}; mov.u32 "
      "%fill_end, {}; "
      "add.u32 %fill_end, %fill_end, %fill_at; mov.u32 %fill_step, {}; add.u32 %fill_at, %fill_at, "
      "%fill_step; mov.u32 %fill_step, {};\n"
      "CUSHRINK_FILL: setp.lt.u32 %fill_more, %fill_at, %fill_end; @%fill_more st.{}.u8 [%fill_at], {}; "
      "add.u32 %fill_at, %fill_at, %fill_step; @%fill_more bra CUSHRINK_FILL; }\n",
      variable.name, variable.bytes == 0 ? "%dynamic_smem_size" : std::to_string(variable.bytes),
      shared ? "%tid.x" : "0", shared ? "%ntid.x" : "1", variable.space, unsigned{filling});
}

std::string storesThatClear(const ptx::Variable &variable, const Launch &launch) {
  constexpr std::size_t widestStore = 16;
  const std::size_t bytes = variable.bytes == 0 ? launch.sharedBytes : variable.bytes;
  const std::size_t width = std::gcd(std::gcd(bytes, variable.alignment), widestStore);
  const std::size_t stride = width * launch.block[0];
  std::string code =
      formatted("\n{{ .reg .b32 %fill_at, %fill_thread; mov.u32 %fill_at, {}; mov.u32 %fill_thread, "
                "%tid.x; mad.lo.u32 %fill_at, %fill_thread, {}, %fill_at;\n",
                variable.name, width);
  for (std::size_t at = 0; at < bytes; at += stride) {
    if (bytes - at < stride)
      code += formatted(".reg .pred %fill_more; setp.lt.u32 %fill_more, %fill_thread, {}; @%fill_more ",
                        (bytes - at) / width);
    code += width == widestStore ? formatted("st.shared.v4.b32 [%fill_at+{}], {{0, 0, 0, 0};\n", at)
                                 : formatted("st.shared.b{} [%fill_at+{}], 0;\n", width * CHAR_BIT, at);
  }
  return code + "}\n";
}

/// Puts what `setting` gives for each shared variable at the start of the entry, and has all threads wait for
/// it.
Edits settingSharedMemory(const Tokens &tokens, const std::vector<ptx::Statement> &statements,
                          llvm::function_ref<std::string(const ptx::Variable &)> setting) {
  const Offset start = startOfEntry(tokens, statements);
  std::string code;
  for (const ptx::Variable &variable : ptx::variablesIn(tokens, statements))
    if (const ptx::Statement &declaration = *variable.declaration;
        variable.space == "shared" && tokens.span(declaration.range).end <= start &&
        (declaration.function < 0 || ptx::isEntry(tokens, statements[declaration.function])))
      code += setting(variable);
  if (code.empty() || start == noOffset)
    return {};
  if (habitsOf(tokens.text()).readsByDescriptor)
    code += "fence.proxy.async.shared::cta;\n";
  return {insert(start, code + (StringRef(tokens.text()).contains("barrier.cluster")
                                    ? "barrier.cluster.arrive; barrier.cluster.wait;\n"
                                    : "bar.sync 0;\n"))};
}

} // namespace

Source withExactArithmetic(const Source &ptx) {
  static const Regex fusable(R"(^(?:add|sub|mul)(?=(?:\.ftz|\.sat)*\.b?f(?:16|32|64)(?:x2)?$))");
  static const Regex approximate(R"(^(?:div|rcp|sqrt)(\.(?:approx|full))(?=(?:\.ftz)?\.f32$))");
  const Tokens tokens(ptx.text, ptxLexer);
  Edits edits;
  const auto offsetOf = [&](const char *place) { return static_cast<Offset>(place - tokens.text().data()); };
  for (const ptx::Statement &statement : ptx::parse(tokens)) {
    const StringRef opcode = ptx::opcodeOf(tokens, statement);
    if (!opcode.contains('f'))
      continue;
    if (const auto found = fusable.search(opcode); !found.empty())
      edits.push_back(insert(offsetOf(found[0].end()), ".rn"));
    else if (const auto mode = approximate.search(opcode); !mode.empty())
      edits.push_back({{offsetOf(mode[1].begin()), offsetOf(mode[1].end())}, ".rn"});
  }
  return ptx.after(edits);
}

std::string withRegistersFilled(const std::string &ptx, std::uint8_t filling) {
  const Tokens tokens(ptx, ptxLexer);
  const std::vector<ptx::Statement> statements = ptx::parse(tokens);
  const ptx::Registers registers(tokens, statements);
  Edits edits;
  for (const TokenRange name : ptx::flowOf(tokens, statements, /*trustsGuards=*/false).unsetReads) {
    const auto [bits, end] = registers.at(name.last);
    if (bits == 1)
      edits.push_back(
          insert(end, formatted(" mov.pred {}, {};", tokens.textOf(tokens.span(name)), filling & 1U)));
    else if (bits > CHAR_BIT && bits <= 64)
      edits.push_back(insert(end, formatted(" mov.b{} {}, {};", bits, tokens.textOf(tokens.span(name)),
                                            filledWord(filling, bits))));
  }
  return appliedInOrder(ptx, std::move(edits));
}

std::string withMemoryFilled(const std::string &ptx, std::uint8_t filling) {
  const Tokens tokens(ptx, ptxLexer);
  const std::vector<ptx::Statement> statements = ptx::parse(tokens);
  Edits edits;
  for (const ptx::Variable &variable : ptx::variablesIn(tokens, statements))
    if (variable.space == "local" && variable.declaration->function >= 0)
      edits.push_back(insert(tokens.span(variable.declaration->range).end, loopThatFills(variable, filling)));
  llvm::append_range(edits, settingSharedMemory(tokens, statements, [&](const ptx::Variable &variable) {
                       return loopThatFills(variable, filling);
                     }));
  return appliedInOrder(ptx, std::move(edits));
}

std::string withFilling(const std::string &ptx, std::uint8_t filling) {
  return withRegistersFilled(withMemoryFilled(ptx, filling), filling);
}

std::string withSharedMemoryCleared(const std::string &ptx, const Launch &launch) {
  const Tokens tokens(ptx, ptxLexer);
  return applyEdits(ptx, settingSharedMemory(tokens, ptx::parse(tokens), [&](const ptx::Variable &variable) {
                      return storesThatClear(variable, launch);
                    }));
}

Source withSpecialRegister(const Source &ptx, StringRef special,
                           llvm::function_ref<std::string(StringRef)> change) {
  const Tokens tokens(ptx.text, ptxLexer);
  Edits edits;
  for (const ptx::Statement &statement : ptx::parse(tokens)) {
    if (statement.operands.size() != 2 ||
        tokens.textOf(tokens.span(statement.operands[1])) != "%" + special.str())
      continue;
    const std::string changed = change(tokens.textOf(tokens.span(statement.operands[0])));
    // Only a move leaves the value in a register of its own size.
    if (!changed.empty() && llvm::isDigit(changed.front()))
      edits.push_back({tokens.span(statement.operands[1]), changed});
    else if (ptx::opcodeOf(tokens, statement).starts_with("mov"))
      edits.push_back(insert(tokens.span(statement.range).end, "\n" + changed));
    else
      return ptx;
  }
  return ptx.after(edits);
}

std::string inAnotherOrder(const std::string &ptx, const Launch &launch) {
  const Habits habits = habitsOf(ptx);
  Source source{ptx};
  const auto reverse = [&](StringRef special, const Shape &shape) {
    for (const auto [axis, extent] : llvm::zip(StringRef("xyz"), shape))
      if (const unsigned last = extent - 1; last > 0)
        source = withSpecialRegister(source, formatted("{}.{}", special, axis), [&](StringRef name) {
          return formatted("sub.u32 {0}, {1}, {0};", name, last);
        });
  };
  if (!habits.waits && !StringRef(ptx).contains("cluster"))
    reverse("ctaid", launch.grid);
  if (!habits.usesWarps)
    reverse("tid", launch.block);
  // The later a warp stands, the sooner it goes on; likewise a block of a cluster.
  const std::string delay = formatted(
      "{{ .reg .b32 %delay, %rank; mov.u32 %delay, %tid.x; not.b32 %delay, %delay; and.b32 %delay, %delay, "
      "224; "
      "shl.b32 %delay, %delay, 3; mov.u32 %rank, {}; not.b32 %rank, %rank; and.b32 %rank, %rank, 3; "
      "mad.lo.u32 %delay, %rank, 8192, %delay; nanosleep.u32 %delay; }\n",
      StringRef(ptx).contains("cluster") ? "%cluster_ctarank" : "3");
  const Tokens tokens(source.text, ptxLexer);
  const std::vector<ptx::Statement> statements = ptx::parse(tokens);
  Edits edits;
  if (const Offset start = startOfEntry(tokens, statements); start != noOffset)
    edits.push_back(insert(start, delay));
  for (const ptx::Statement &statement : statements)
    if (startsWithAny(ptx::opcodeOf(tokens, statement), {"bar.sync", "barrier.sync", "barrier.cluster.wait"}))
      edits.push_back(insert(tokens.span(statement.range).end, delay));
  return appliedInOrder(source.text, std::move(edits));
}

} // namespace cushrink
