// Before:  template <class T, bool B> struct A { x };    template <class U> struct A<U, true> { y };
// After:   template <class T, bool B> struct A;          template <class U, bool> struct A { y };
// Or the specialisation gets a name of its own, which serves where both are in use.

#include "../rewrite.h"

namespace cushrink::passes {
namespace {

using namespace clang;

/// The primary template's parameters, under the names that the specialisation gives them.
std::string headingFor(const Ast &ast, const ClassTemplateSpecializationDecl *special,
                       llvm::ArrayRef<TokenRange> arguments) {
  const auto *partial = dyn_cast<ClassTemplatePartialSpecializationDecl>(special);
  Words parameters;
  for (const auto [position, parameter] :
       llvm::enumerate(*special->getSpecializedTemplate()->getTemplateParameters())) {
    const auto *value = dyn_cast<NonTypeTemplateParmDecl>(parameter);
    std::string text = value != nullptr ? spell(ast, value->getType()) : "class";
    text += parameter->isParameterPack() ? "..." : "";
    const StringRef given = position < arguments.size() ? ast.tokens[arguments[position].first] : "";
    if (partial != nullptr && llvm::any_of(*partial->getTemplateParameters(),
                                           [&](const NamedDecl *own) { return own->getName() == given; }))
      text += " " + given.str();
    parameters.push_back(text);
  }
  return formatted("template <{}> ", llvm::join(parameters, ", "));
}

/// `head` is the specialisation's name with its arguments.
Edits separate(Ast &ast, const ClassTemplateSpecializationDecl *special, Span head) {
  const Tokens &tokens = ast.tokens;
  const std::string name = freshName(ast, special->getName(), 0);
  Edits edits = {{head, name}};
  const bool isPartial = isa<ClassTemplatePartialSpecializationDecl>(special);
  if (!isPartial)
    edits.push_back(
        erase({ast.unitOf(special)->span.begin, tokens.span(tokens.indexAt(head.begin) - 1).begin}));
  // Its constructors.
  for (const int mention : mentionsOf(ast, special->getName(), ast.bodyOf(special).value_or(Span())))
    if (tokens[mention + 1] != "<")
      edits.push_back({tokens.span(mention), name});
  for (const TypeSite &site : ast.index().types) {
    const llvm::ArrayRef<QualType> types = ast.index().typesAt(site.span);
    if (!site.type.getAs<TemplateSpecializationTypeLoc>() || types.empty() ||
        llvm::any_of(edits, [&](const Edit &edit) { return edit.span.contains(site.span); }))
      continue;
    const auto *instance = dyn_cast_or_null<ClassTemplateSpecializationDecl>(types[0]->getAsCXXRecordDecl());
    if (instance == special && !isPartial)
      edits.push_back({site.span, name});
    else if (instance != nullptr && instance->getTemplateInstantiationPattern() == special)
      if (const auto arguments = spell(ast, instance->getTemplateInstantiationArgs().asArray()))
        edits.push_back({site.span, formatted("{}<{}>", name, *arguments)});
  }
  return edits;
}

} // namespace

Candidates promoteSpecialisations(Ast &ast) {
  const Tokens &tokens = ast.tokens;
  Candidates candidates;
  for (const Decl *declaration : ast.index().declarations) {
    const auto *special = dyn_cast<ClassTemplateSpecializationDecl>(declaration);
    const Unit *unit =
        special != nullptr && special->isThisDeclarationADefinition() ? ast.unitOf(special) : nullptr;
    const int name = unit != nullptr ? ast.tokenAt(special->getLocation()) : -1;
    const int close = tokens.angleEnd(name + 1);
    if (close < 0 || ast.unitOf(special->getSpecializedTemplate()) == nullptr)
      continue;
    Edits edits = {erase(tokens.span(name + 1, close)),
                   {{unit->span.begin, tokens.span(name - 1).begin},
                    headingFor(ast, special, tokens.items(name + 1, close))}};
    const CXXRecordDecl *primary = special->getSpecializedTemplate()->getTemplatedDecl()->getDefinition();
    if (const auto body = primary != nullptr ? ast.bodyOf(primary) : std::nullopt)
      edits.push_back(erase(*body));
    candidates.push_back({edits});
    // That only prepares for other edits, which do not reach a specialisation.
    constexpr int mostTokens = 500;
    if (tokens.size() <= mostTokens)
      candidates.push_back({separate(ast, special, tokens.span(name, close))});
  }
  return candidates;
}

} // namespace cushrink::passes
