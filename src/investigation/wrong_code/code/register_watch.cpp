#include "cushrink/investigation/wrong_code/code/register_watch.h"

#include "cushrink/language/ptx/flow.h"
#include "cushrink/language/ptx/ptx.h"

#include <set>

namespace cushrink {
namespace {

/// Of one function.
class RegisterWatch {
public:
  RegisterWatch(const Tokens &tokens, const ptx::Registers &registers, const ptx::Statement &function,
                llvm::ArrayRef<ptx::Statement> body, const std::vector<TokenRange> &unsetReads)
      : tokens_(tokens), registers_(registers), body_(body),
        start_(tokens.span(tokens.partner(function.range.last)).end) {
    // What is declared before the body is a parameter, which the caller has set.
    for (const TokenRange name : unsetReads)
      if (tokens.span(function.range).contains(tokens.span(name)) &&
          (ptx::isCarry(tokens, name) || registers.at(name.last).end > start_))
        watch(name);
    for (std::size_t known = 0; std::exchange(known, flags_.size()) != flags_.size();)
      for (const ptx::Statement &statement : body)
        if (!flagCopiedBy(statement).empty())
          watch(statement.operands.front());
  }

  void addTo(Edits &edits, NoteOfRead note) const {
    if (flags_.empty())
      return;
    edits.push_back(insert(start_, formatted(" .reg .pred %cushrink_lacks<{}>;", flags_.size())));
    // Each piece of inline assembly declares its registers anew.
    std::set<std::pair<Offset, StringRef>> declarations;
    for (const ptx::Statement &statement : body_)
      for (const TokenRange name : ptx::readsOf(tokens_, statement))
        if (const StringRef flag = flagOf(name); !flag.empty())
          declarations.emplace(std::max(start_, registers_.at(name.last).end), flag);
    for (const auto &[end, flag] : declarations)
      edits.push_back(insert(end, formatted(" mov.pred {}, 1;", flag)));
    for (const ptx::Statement &statement : body_)
      if (std::string code = codeBefore(statement, note); !code.empty())
        edits.push_back(insert(tokens_.span(statement.range).begin, std::move(code)));
  }

private:
  void watch(TokenRange name) {
    flags_.try_emplace(ptx::spellingOf(tokens_, name), formatted("%cushrink_lacks{}", flags_.size()));
  }

  /// Empty for a register that is not watched.
  StringRef flagOf(TokenRange name) const {
    const auto found = flags_.find(ptx::spellingOf(tokens_, name));
    return found == flags_.end() ? StringRef() : StringRef(found->second);
  }

  /// Where paths join, compilers move values that some of the paths have not set. Such a copy is no better.
  StringRef flagCopiedBy(const ptx::Statement &statement) const {
    const bool copies = ptx::opcodeOf(tokens_, statement).starts_with("mov.") &&
                        statement.operands.size() == 2 && tokens_[statement.operands[0].first] != "{";
    return copies ? flagOf(statement.operands[1]) : "";
  }

  std::string codeBefore(const ptx::Statement &statement, NoteOfRead note) const {
    std::string code;
    for (const TokenRange name : ptx::readsOf(tokens_, statement))
      if (const StringRef flag = flagOf(name); !flag.empty())
        code += note(statement, ptx::isCarry(tokens_, name) ? "carry" : ptx::spellingOf(tokens_, name),
                     name.last <= statement.guard.last ? "" : ptx::guardOf(tokens_, statement), flag);
    const StringRef copied = flagCopiedBy(statement);
    for (const TokenRange name : ptx::writesOf(tokens_, statement))
      if (const StringRef flag = flagOf(name); !flag.empty())
        code += formatted("{}mov.pred {}, {}; ", ptx::guardOf(tokens_, statement), flag,
                          copied.empty() ? "0" : copied);
    return code;
  }

  const Tokens &tokens_;
  const ptx::Registers &registers_;
  llvm::ArrayRef<ptx::Statement> body_;
  Offset start_;
  /// By the register's name.
  llvm::StringMap<std::string> flags_;
};

} // namespace

Edits watchingRegisters(const Tokens &tokens, const std::vector<ptx::Statement> &statements,
                        const ptx::Registers &registers, NoteOfRead note) {
  const ptx::Flow flow = ptx::flowOf(tokens, statements, /*trustsGuards=*/false);
  Edits edits;
  for (const llvm::ArrayRef body : ptx::bodiesIn(statements))
    RegisterWatch(tokens, registers, statements[body.front().function], body, flow.unsetReads)
        .addTo(edits, note);
  return edits;
}

} // namespace cushrink
