// Before:  template <class T> using Ptr = T *;  typedef long Id;  Ptr<Id> p;
// After:   long *p;

#include "../rewrite.h"

namespace cushrink::passes {
namespace {

using namespace clang;

/// The text that the name stands for, if it is all in one piece.
std::optional<Span> meaningOf(const Ast &ast, const TypedefNameDecl *alias) {
  const auto whole = ast.spanOf(alias->getSourceRange());
  const int name = ast.tokenAt(alias->getLocation());
  if (!whole)
    return std::nullopt;
  const TokenRange range = ast.tokens.within(*whole);
  if (isa<TypeAliasDecl>(alias) && ast.tokens[name + 1] == "=") {
    int last = name + 2;
    while (last < ast.tokens.size() && ast.tokens[last] != ";")
      last = ast.tokens.after(last);
    return ast.tokens.span(name + 2, last - 1);
  }
  return ast.tokens[range.first] == "typedef" && name == range.last
             ? std::optional(ast.tokens.span(range.first + 1, name - 1))
             : std::nullopt;
}

/// The meaning, with the arguments of one use in place of an alias template's parameters.
std::string meaningAt(Ast &ast, const TypedefNameDecl *alias, Span meaning, const Use &use) {
  const auto *modern = dyn_cast<TypeAliasDecl>(alias);
  const TypeAliasTemplateDecl *generic = modern != nullptr ? modern->getDescribedAliasTemplate() : nullptr;
  const int open = ast.tokens.indexAt(use.name) + 1;
  const std::vector<TokenRange> arguments = ast.tokens.items(open, ast.tokens.angleEnd(open));
  Edits edits;
  for (unsigned at = 0; generic != nullptr && at < generic->getTemplateParameters()->size(); ++at) {
    const NamedDecl *parameter = generic->getTemplateParameters()->getParam(at);
    const bool pack = parameter->isParameterPack();
    const Span given = at < arguments.size() ? ast.tokens.span(arguments[at].first,
                                                               (pack ? arguments.back() : arguments[at]).last)
                                             : Span();
    for (const int mention : mentionsOf(ast, parameter->getName(), meaning))
      edits.push_back(
          {ast.tokens.span(mention, pack && ast.tokens[mention + 1] == "..." ? mention + 1 : mention),
           given.size() != 0 || pack ? ast.textOf(given).str() : "void"});
  }
  return textWith(ast, meaning, edits);
}

} // namespace

Candidates inlineTypedefs(Ast &ast) {
  Candidates candidates;
  for (const Decl *declaration : ast.index().declarations) {
    const auto *alias = dyn_cast<TypedefNameDecl>(declaration);
    const auto meaning = alias != nullptr ? meaningOf(ast, alias) : std::nullopt;
    if (!meaning)
      continue;
    if (const TagDecl *unnamed = alias->getAnonDeclWithTypedefName(); unnamed != nullptr) {
      const int name = ast.tokenAt(alias->getLocation());
      const int keyword = ast.tokens.indexAt(meaning->begin);
      candidates.push_back({{erase(ast.tokens.span(keyword - 1)),
                             insert(ast.tokens.span(keyword).end, " " + alias->getNameAsString()),
                             erase(ast.tokens.span(name))}});
      continue;
    }
    Edits edits = eraseDeclarations(ast, alias);
    if (edits.empty() || ast.index().usesOf(alias).empty())
      continue;
    for (const Use &use : ast.index().usesOf(alias)) {
      std::string text = meaningAt(ast, alias, *meaning, use);
      if (ast.tokens[ast.tokens.indexAt(use.whole.end)] == "::" && text.starts_with("typename "))
        text.erase(0, StringRef("typename ").size());
      edits.push_back({use.whole, text, EditKind::Plain, meaning->begin});
    }
    candidates.push_back({edits});
  }
  return candidates;
}

} // namespace cushrink::passes
