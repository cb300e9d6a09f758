// Before:  template <class T, int N> struct A { T x[N]; };    A<long, 4> a;
// After:   template <class T> struct A { T x[4]; };           A<long> a;
// With its last parameter a template becomes its one instantiation.

#include "../rewrite.h"
#include "../templates.h"

namespace cushrink::passes {
namespace {

using namespace clang;

struct Removal {
  Edits edits;
  /// The tokens that name the parameter, and need a value in its place.
  std::vector<int> mentions;
};

void eraseParameter(Ast &ast, const Template &generic, unsigned position, Removal &removal) {
  const Tokens &tokens = ast.tokens;
  for (const Decl *each : generic.pattern->redecls()) {
    const TemplateParameterList *list = templateParametersOf(each);
    const Unit *unit = ast.unitOf(each);
    const int open = list != nullptr ? ast.tokenAt(list->getLAngleLoc()) : -1;
    const int close = list != nullptr ? ast.tokenAt(list->getRAngleLoc()) : -1;
    const std::vector<TokenRange> items = tokens.items(open, close);
    if (unit == nullptr || open < 0 || items.size() != list->size())
      continue;
    const auto constraint = list->getRequiresClause() != nullptr
                                ? ast.spanOf(list->getRequiresClause()->getSourceRange())
                                : std::nullopt;
    removal.edits.push_back(
        items.size() > 1 || generic.isPartial
            ? tokens.eraseItem(items[position])
            : erase({tokens.span(open - 1).begin, constraint.value_or(tokens.span(close)).end}));
    const Span after{removal.edits.back().span.end, unit->span.end};
    for (const int mention : mentionsOf(ast, list->getParam(position)->getName(), after))
      if (tokens[mention - 1] != "::")
        removal.mentions.push_back(mention);
  }
}

void eraseArguments(Ast &ast, const Template &generic, unsigned position, Edits &edits) {
  const Tokens &tokens = ast.tokens;
  const bool pack = generic.parameters->getParam(position)->isParameterPack();
  for (const int name : ast.index().tokensSpelling(generic.pattern->getName())) {
    const int close = tokens.angleEnd(name + 1);
    const std::vector<TokenRange> items = tokens.items(name + 1, close);
    const Unit *unit = ast.unitAt(tokens.span(name).begin);
    if (close < 0 || generic.parameters->size() > 1) {
      for (unsigned at = position; at < items.size() && (pack || at == position); ++at)
        edits.push_back(tokens.eraseItem(items[at]));
    } else if (unit != nullptr && ast.textOf(unit->span).starts_with("template") &&
               tokens[tokens.indexAt(unit->span.begin) + 1] != "<") {
      edits.push_back(erase(unit->span)); // an explicit instantiation
    } else {
      edits.push_back(erase(tokens.span(name + 1, close)));
      if (tokens[name - 1] == "template")
        edits.push_back(erase(tokens.span(name - 1)));
    }
  }
}

void addWithValue(Ast &ast, const Removal &removal, const std::string &value,
                  llvm::ArrayRef<const NamedDecl *> tags, Candidates &candidates) {
  const Tokens &tokens = ast.tokens;
  Edits edits = removal.edits;
  for (const int mention : removal.mentions) {
    const bool expands = tokens[mention + 1] == "...";
    if (expands && value.empty())
      edits.push_back(tokens.eraseItem({mention, mention + 1}));
    else
      edits.push_back({tokens.span(mention, expands ? mention + 1 : mention), value});
  }
  addInOrder(ast, edits, tokens.span(removal.mentions.back()).begin, tags, candidates);
}

} // namespace

Candidates removeTemplateParameters(Ast &ast) {
  constexpr std::size_t mostValues = 2;
  Candidates candidates;
  for (const Template &generic : templatesOf(ast)) {
    for (unsigned position = generic.parameters->size(); position-- > 0;) {
      Removal removal;
      eraseParameter(ast, generic, position, removal);
      if (removal.edits.empty())
        continue;
      if (!generic.isPartial && generic.pattern->getIdentifier() != nullptr)
        eraseArguments(ast, generic, position, removal.edits);
      if (removal.mentions.empty()) {
        candidates.push_back({removal.edits});
        continue;
      }
      std::set<std::string> tried;
      for (const llvm::ArrayRef<TemplateArgument> instance : llvm::reverse(generic.instances)) {
        const auto value = spell(ast, instance[position]);
        if (!value || tried.size() == mostValues || !tried.insert(*value).second)
          continue;
        llvm::SmallVector<const NamedDecl *> tags;
        collectTags(instance[position], tags);
        addWithValue(ast, removal, *value, tags, candidates);
      }
      if (const std::string plain =
              isa<TemplateTypeParmDecl>(generic.parameters->getParam(position)) ? "int" : "0";
          !tried.contains(plain))
        addWithValue(ast, removal, plain, {}, candidates);
    }
  }
  return candidates;
}

} // namespace cushrink::passes
