// Before:  struct B { int x; };    struct D : B { D() : B() {} };
// After:   struct D { D() {} };        or, merged:    struct D { int x; D() {} };

#include "../rewrite.h"

namespace cushrink::passes {
namespace {

using namespace clang;

/// Copies the base's members into the derived class, with the base's template arguments written in.
void addMerged(Ast &ast, const CXXRecordDecl *derived, const CXXBaseSpecifier &base, Span specifier,
               Edits edits, Candidates &candidates) {
  const Tokens &tokens = ast.tokens;
  const auto *generic = base.getType()->getAs<TemplateSpecializationType>();
  const Decl *target = generic != nullptr
                           ? static_cast<const Decl *>(generic->getTemplateName().getAsTemplateDecl())
                           : base.getType()->getAsCXXRecordDecl();
  const auto *declared = target != nullptr ? dyn_cast<CXXRecordDecl>(unwrapped(target)) : nullptr;
  const CXXRecordDecl *source = declared != nullptr ? declared->getDefinition() : nullptr;
  const Unit *from = source != nullptr && source != derived ? ast.unitOf(source) : nullptr;
  const Unit *into = ast.unitOf(derived);
  if (from == nullptr || into == nullptr || from->inside.end == 0 || source->getIdentifier() == nullptr)
    return;
  Edits inside;
  for (const int mention : mentionsOf(ast, source->getName(), from->inside))
    inside.push_back({tokens.span(mention), derived->getNameAsString()});
  if (const TemplateParameterList *parameters = source->getDescribedTemplateParams()) {
    const int close = tokens.within(specifier).last;
    int open = tokens.indexAt(specifier.begin);
    while (open < close && tokens.angleEnd(open) != close)
      ++open;
    for (const auto [parameter, argument] : llvm::zip(*parameters, tokens.items(open, close)))
      for (const int mention : mentionsOf(ast, parameter->getName(), from->span))
        inside.push_back({tokens.span(mention), ast.textOf(tokens.span(argument)).str()});
  }
  if (const auto body = ast.bodyOf(source); body && source->getNumBases() > 0)
    edits.front() = {specifier, textWith(ast, {body->begin + 1, from->inside.begin - 1}, inside)};
  edits.push_back({{into->inside.begin, into->inside.begin},
                   textWith(ast, from->inside, inside),
                   EditKind::Plain,
                   from->inside.begin});
  llvm::append_range(edits, eraseDeclarations(ast, source));
  for (const int mention : mentionsOf(ast, source->getName()))
    if (!specifier.contains(tokens.span(mention)) && source->getDescribedTemplateParams() == nullptr)
      edits.push_back({tokens.span(mention), derived->getNameAsString()});
  candidates.push_back({edits});
}

} // namespace

Candidates removeBases(Ast &ast) {
  Candidates candidates;
  for (const Decl *declaration : ast.index().declarations) {
    const auto *record = dyn_cast<CXXRecordDecl>(declaration);
    if (record == nullptr || !record->isThisDeclarationADefinition())
      continue;
    for (const CXXBaseSpecifier &base : record->bases()) {
      const auto span = ast.spanOf(base.getSourceRange());
      if (!span)
        continue;
      Edits edits = {eraseItemAround(ast, *span)};
      llvm::append_range(edits, eraseInitialisers(ast, record, [&](const CXXCtorInitializer &each) {
                           return each.isBaseInitializer() &&
                                  ast.context.hasSameType(QualType(each.getBaseClass(), 0), base.getType());
                         }));
      candidates.push_back({edits});
      addMerged(ast, record, base, *span, edits, candidates);
    }
  }
  return candidates;
}

} // namespace cushrink::passes
