// Before:  .entry k(.param .u32 n) { .reg .f32 %f<9>; .reg .b32 %r<90>; L1: .loc 1 2 3  mov.b32 %r1, 0; }
// After:   .entry k() { .reg .b32 %r<2>; mov.b32 %r1, 0; }
// Registers, parameters, labels, line directives and scopes that nothing needs.

#include "cushrink/language/ptx/passes.h"
#include "cushrink/language/ptx/statements.h"

#include <llvm/ADT/StringMap.h>

namespace cushrink::passes {
namespace {

using ptx::Statement;
using ptx::StatementKind;

/// What the words of one function are used for.
struct Usage {
  llvm::StringMap<int> mentions;
  /// For `%r`, one more than the highest number after it.
  llvm::StringMap<unsigned> registers;
};

Usage usageIn(const Tokens &tokens, TokenRange range) {
  Usage usage;
  for (int at = range.first; at <= range.last; ++at) {
    if (tokens[at - 1] == "%" || ptx::isSymbol(tokens, at))
      ++usage.mentions[tokens[at]];
    const StringRef stem = tokens[at].rtrim("0123456789");
    if (unsigned number = 0;
        tokens[at - 1] != "." && !tokens[at].drop_front(stem.size()).getAsInteger(10, number))
      usage.registers[stem] = std::max(usage.registers[stem], number + 1);
  }
  return usage;
}

/// For a declaration of several names.
void addUnusedNames(const Tokens &tokens, TokenRange range, const Usage &usage, Candidates &candidates) {
  std::vector<TokenRange> names = tokens.items(range.first, range.last);
  names.front().first = names.front().last - (tokens[names.front().last - 1] == "%" ? 1 : 0);
  for (const TokenRange name : names)
    if (tokens.is(name.last, TokenKind::Word) && usage.mentions.lookup(tokens[name.last]) == 1)
      candidates.push_back({{erase(name.last + 1 == range.last ? tokens.span(name.first - 1, name.last)
                                                               : tokens.span(name.first, name.last + 1))}});
}

void addSignature(const Tokens &tokens, const Statement &function, const Usage &usage,
                  Candidates &candidates) {
  const int body = tokens.partner(function.range.last);
  for (int at = function.range.first; at < body; at = tokens.after(at)) {
    if (tokens[at] != "(")
      continue;
    for (const TokenRange item : tokens.items(at, tokens.partner(at)))
      if (usage.mentions.lookup(
              tokens[tokens[item.last] == "]" ? tokens.partner(item.last) - 1 : item.last]) == 1)
        candidates.push_back({{tokens.eraseItem(item)}});
    if (tokens[tokens.after(at)] == ".")
      candidates.push_back({{erase(tokens.span(tokens.after(at), body - 1))}});
  }
}

} // namespace

Candidates removeUnusedPtx(const Tokens &tokens) {
  Candidates candidates;
  Usage usage;
  for (const Statement &statement : ptx::parse(tokens)) {
    const TokenRange range = statement.range;
    const Edit whole = erase(tokens.span(range));
    if (statement.kind == StatementKind::Function) {
      usage = usageIn(tokens, range);
      addSignature(tokens, statement, usage, candidates);
    } else if (statement.kind == StatementKind::Scope) {
      candidates.push_back({{erase(tokens.span(range.first)), erase(tokens.span(range.last))}});
    } else if (statement.kind == StatementKind::Line ||
               (statement.kind == StatementKind::Label && usage.mentions.lookup(tokens[range.first]) == 1)) {
      candidates.push_back({{whole}});
    } else if (statement.kind == StatementKind::Declaration && tokens[range.first + 1] == ":") {
      if (usage.mentions.lookup(tokens[range.first]) == 1)
        candidates.push_back({{whole}});
      else
        for (const TokenRange item : llvm::drop_end(tokens.items(range.first + 3, range.last)))
          candidates.push_back({{tokens.eraseItem(item)}});
    } else if (statement.kind == StatementKind::Declaration &&
               tokens.items(range.first, range.last).size() > 1) {
      addUnusedNames(tokens, range, usage, candidates);
    } else if (statement.kind == StatementKind::Declaration && statement.function >= 0) {
      const bool counted = tokens[range.last - 1] == ">";
      const int last = tokens[range.last - 2] == "=" ? range.last - 3 : range.last - 1;
      const int name = tokens[last] == "]" ? tokens.partner(last) - 1 : last;
      const unsigned needed = counted ? usage.registers.lookup(tokens[range.last - 4])
                                      : std::max(usage.mentions.lookup(tokens[name]) - 1, 0);
      if (needed == 0)
        candidates.push_back({{whole}});
      else if (counted && tokens[range.last - 2] != std::to_string(needed))
        candidates.push_back({{{tokens.span(range.last - 2), std::to_string(needed)}}});
    }
  }
  return candidates;
}

} // namespace cushrink::passes
