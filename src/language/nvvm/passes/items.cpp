// Before:  define void @a() { ... }  define void @b() { ... }  !0 = !{void ()* @a, !"kernel", i32 1}
// After:   declare void @b()      or without @a and its annotation      or without what nothing mentions
// Functions, globals, types, attributes and metadata.

#include "cushrink/language/nvvm/module.h"
#include "cushrink/language/nvvm/passes.h"

namespace cushrink::passes {
namespace {

/// Deletes the item, with the nodes of metadata that name it. False if anything else mentions it.
bool eraseWithAnnotations(const ir::Module &module, const ir::Item &item, bool keepsItem, Edits &edits) {
  const Tokens &tokens = module.tokens;
  for (const int mention : module.mentionsOf(tokens[item.name])) {
    const ir::Item &user = *module.itemAt(mention);
    if (&user == &item || (keepsItem && !tokens[user.name].starts_with("!")))
      continue;
    if (!tokens[user.name].starts_with("!"))
      return false;
    edits.push_back(erase(tokens.span(user.range)));
    for (const int listed : module.mentionsOf(tokens[user.name]))
      if (listed != user.name)
        edits.push_back(tokens.eraseItem({listed, listed}));
  }
  return true;
}

} // namespace

Candidates removeIrFunctions(const Tokens &tokens) {
  const ir::Module module(tokens);
  Candidates candidates;
  for (const ir::Item &item : llvm::reverse(module.items)) {
    if (!tokens[item.name].starts_with("@"))
      continue;
    if (Edits edits = {erase(tokens.span(item.range))}; eraseWithAnnotations(module, item, false, edits)) {
      candidates.push_back({edits});
    } else if (item.body >= 0) {
      edits = {erase(tokens.span(tokens.after(item.parameters), item.range.last)),
               {tokens.span(item.range.first), "declare"}};
      // A declaration can have none of these.
      if (isOneOf(tokens[item.range.first + 1], {"internal", "private", "linkonce", "linkonce_odr", "weak",
                                                 "weak_odr", "available_externally"}))
        edits.push_back(erase(tokens.span(item.range.first + 1)));
      eraseWithAnnotations(module, item, true, edits);
      candidates.push_back({edits});
    }
  }
  return candidates;
}

Candidates removeUnusedIr(const Tokens &tokens) {
  const ir::Module module(tokens);
  // Metadata refers to itself in circles, so what is used is what code and named metadata lead to.
  llvm::StringMap<const ir::Item *> unreached;
  std::vector<const ir::Item *> pending;
  Candidates candidates(1);
  for (const ir::Item &item : module.items) {
    const StringRef name = tokens[item.name];
    const bool isNamedMetadata = name.size() > 1 && name.front() == '!' && !llvm::isDigit(name[1]);
    if (name.empty() || isNamedMetadata || (name.front() == '@' && tokens[item.range.first] != "declare") ||
        !unreached.try_emplace(name, &item).second)
      pending.push_back(&item);
    if (name != "!nvvmir.version" && tokens[item.range.first] != "target" &&
        (name.empty() || isNamedMetadata) && !tokens.is(item.range.first, TokenKind::Directive))
      candidates.push_back({{erase(tokens.span(item.range))}});
  }
  while (!pending.empty()) {
    const TokenRange range = pending.back()->range;
    pending.pop_back();
    for (int at = range.first; at <= range.last; ++at) {
      if (const auto found = unreached.find(tokens[at]); found != unreached.end()) {
        pending.push_back(found->second);
        unreached.erase(found);
      }
    }
  }
  for (const ir::Item &item : module.items)
    if (unreached.lookup(tokens[item.name]) == &item)
      candidates.front().edits.push_back(erase(tokens.span(item.range)));
  llvm::erase_if(candidates, [](const Candidate &candidate) { return candidate.edits.empty(); });
  return candidates;
}

} // namespace cushrink::passes
