// Before:  %b = tail call fast float @f(float %a) #1, !dbg !7
// After:   %b = call float @f(float %a)
// Attributes, flags and attachments, everywhere at once and then one by one; initialisers; lists of metadata.

#include "cushrink/language/nvvm/module.h"
#include "cushrink/language/nvvm/passes.h"

#include <llvm/ADT/MapVector.h>

namespace cushrink::passes {
namespace {

/// The tokens of the detail that starts here; empty if none does.
TokenRange detailAt(const Tokens &tokens, int at) {
  const StringRef word = tokens[at];
  const int first = tokens[at - 1] == "," ? at - 1 : at;
  if (word == "align" || word == "section" ||
      (word.size() > 1 && word.front() == '!' && llvm::isAlpha(word[1]) && tokens[at + 1].starts_with("!")))
    return {first, at + 1};
  if (isOneOf(word, {"dereferenceable", "dereferenceable_or_null"}))
    return {at, tokens.partner(at + 1)};
  const bool plain = isOneOf(word, {"nsw",
                                    "nuw",
                                    "exact",
                                    "inbounds",
                                    "tail",
                                    "fast",
                                    "contract",
                                    "nnan",
                                    "ninf",
                                    "nsz",
                                    "arcp",
                                    "afn",
                                    "reassoc",
                                    "volatile",
                                    "internal",
                                    "private",
                                    "linkonce_odr",
                                    "weak_odr",
                                    "dso_local",
                                    "unnamed_addr",
                                    "local_unnamed_addr",
                                    "noalias",
                                    "nocapture",
                                    "nonnull",
                                    "readonly",
                                    "readnone",
                                    "writeonly",
                                    "signext",
                                    "zeroext",
                                    "nounwind",
                                    "noinline",
                                    "alwaysinline",
                                    "convergent",
                                    "noundef",
                                    "externally_initialized"});
  return plain || (word.starts_with("#") && tokens.is(at, TokenKind::Word) && tokens[at - 1] != "attributes")
             ? TokenRange{at, at}
             : TokenRange();
}

void addInitialisers(const ir::Module &module, const ir::Item &global, Candidates &candidates) {
  const Tokens &tokens = module.tokens;
  for (int at = global.name + 2; at <= global.range.last; ++at) {
    const int last = tokens.is(at, TokenKind::Word) && tokens[at + 1] == "(" ? tokens.partner(at + 1)
                                                                             : tokens.after(at) - 1;
    if (module.typeBefore(at) >= 0 && (last > at || startsWithAny(tokens[at], {"@", "c\""})) &&
        tokens[at] != "addrspace")
      candidates.push_back({{{tokens.span(at, last), " zeroinitializer"}}});
  }
}

} // namespace

Candidates removeIrDetails(const Tokens &tokens) {
  const ir::Module module(tokens);
  llvm::MapVector<StringRef, Edits> details;
  for (int at = 0; at < tokens.size(); ++at)
    if (const TokenRange range = detailAt(tokens, at); range.size() > 0)
      details[tokens[at]].push_back(erase(tokens.span(range)));
  Candidates candidates;
  for (const Edits &everywhere : llvm::make_second_range(details))
    candidates.push_back({everywhere});
  for (const Edits &everywhere : llvm::make_second_range(details))
    for (const Edit &one : llvm::ArrayRef(everywhere).drop_back(everywhere.size() == 1 ? 1 : 0))
      candidates.push_back({{one}});
  for (const ir::Item &item : module.items) {
    if (tokens[item.name].starts_with("@") && item.parameters < 0)
      addInitialisers(module, item, candidates);
    if (const int open = tokens.partner(item.range.last);
        tokens[item.name].starts_with("!") && open > 0 && tokens[open + 1].starts_with("!"))
      for (const TokenRange listed : tokens.items(open, item.range.last))
        if (tokens[item.name] != "!nvvmir.version" || listed.first != open + 1)
          candidates.push_back({{tokens.eraseItem(listed)}});
  }
  return candidates;
}

} // namespace cushrink::passes
