// Before:  template <class... A> void f(A... a) { g(h(a)...); }        (only ever with two arguments)
// After:   template <class A0, class A1> void f(A0 a0, A1 a1) { g(h(a0), h(a1)); }
// Each of them can then go by itself.

#include "../rewrite.h"
#include "../templates.h"

namespace cushrink::passes {
namespace {

using namespace clang;

constexpr unsigned longestPack = 5;

/// The list item that the `...` at `dots` repeats.
TokenRange itemOf(const Tokens &tokens, int dots) {
  int first = dots;
  for (int angles = 0; first > 0; --first) {
    const StringRef before = tokens[first - 1];
    if (tokens.opens(first - 1) || before == ";" || (angles == 0 && isOneOf(before, {",", "<", ":"})))
      break;
    angles += before == ">" ? 1 : 0;
    angles -= before == "<" ? 1 : 0;
    if (tokens.partner(first - 1) >= 0)
      first = tokens.partner(first - 1) + 1;
  }
  return {first, tokens.isName(dots + 1) ? dots + 1 : dots};
}

Edit expand(const Ast &ast, TokenRange item, int dots, const std::set<StringRef> &packs, unsigned size) {
  const Tokens &tokens = ast.tokens;
  Words copies;
  for (unsigned copy = 0; copy < size; ++copy) {
    Edits edits = {erase(tokens.span(dots))};
    for (int at = item.first; at <= item.last && size > 1; ++at)
      if (packs.contains(tokens[at]))
        edits.push_back({tokens.span(at), formatted("{}_{}", tokens[at], copy)});
    copies.push_back(textWith(ast, tokens.span(item), edits));
  }
  return size == 0
             ? tokens.eraseItem(item)
             : Edit{tokens.span(item), llvm::join(copies, ", "), EditKind::Plain, tokens.span(item).begin};
}

void expandIn(Ast &ast, const Decl *pattern, unsigned position, unsigned size, Edits &edits) {
  const Tokens &tokens = ast.tokens;
  const TemplateParameterList *list = templateParametersOf(pattern);
  const Unit *unit = ast.unitOf(pattern);
  if (list == nullptr || unit == nullptr)
    return;
  std::set<StringRef> packs = {list->getParam(position)->getName()};
  const int declared = ast.tokenAt(list->getParam(position)->getBeginLoc());
  const TokenRange range = tokens.within(unit->span);
  if (list->size() == 1 && size == 0 && !isa<ClassTemplatePartialSpecializationDecl>(pattern))
    edits.push_back({tokens.span(declared, ast.tokenAt(list->getRAngleLoc()) - 1), "int = 0"});
  for (int dots = range.first; dots <= range.last; ++dots) {
    if (tokens[dots] != "...")
      continue;
    if (tokens[dots - 1] == "sizeof") {
      if (packs.contains(tokens[dots + 2]))
        edits.push_back({tokens.span(dots - 1, dots + 3), std::to_string(size)});
      continue;
    }
    const TokenRange item = itemOf(tokens, dots);
    const bool repeatsPack =
        item.first == declared || llvm::any_of(llvm::seq(item.first, item.last + 1),
                                               [&](int at) { return packs.contains(tokens[at]); });
    if (!repeatsPack || (!edits.empty() && edits.back().span.contains(tokens.span(dots))))
      continue;
    if (item.last > dots)
      packs.insert(tokens[item.last]);
    edits.push_back(expand(ast, item, dots, packs, size));
  }
}

} // namespace

Candidates expandPacks(Ast &ast) {
  Candidates candidates;
  for (const Template &generic : templatesOf(ast)) {
    for (unsigned position = 0; position < generic.parameters->size() && !generic.instances.empty();
         ++position) {
      const auto sizeIn = [&](llvm::ArrayRef<TemplateArgument> instance) {
        return instance[position].getKind() == TemplateArgument::Pack ? instance[position].pack_size()
                                                                      : UINT_MAX;
      };
      const unsigned size = sizeIn(generic.instances.front());
      if (size > longestPack || !llvm::all_equal(llvm::map_range(generic.instances, sizeIn)))
        continue;
      Edits edits;
      for (const Decl *each : generic.pattern->redecls())
        expandIn(ast, each, position, size, edits);
      if (!edits.empty())
        candidates.push_back({edits});
    }
  }
  return candidates;
}

} // namespace cushrink::passes
