// Before:  typename traits<T>::type a;    auto b = 1.0f;    Box<Cell> c;
// After:   long a;                        float b = 1.0f;   Cell c;  or  int c;
// resolveTypes keeps the meaning, so it works in bulk; simplifyTypes changes it.

#include "../rewrite.h"

namespace cushrink::passes {
namespace {

using namespace clang;

/// Longer spellings make the text harder to reduce than the chain of traits that they replace.
constexpr std::size_t longestSpelling = 400;

bool isSpecifier(TypeLoc type) {
  return isa<TypedefType, UsingType, UnresolvedUsingType, TagType, TemplateSpecializationType,
             DependentNameType, DecltypeType, TypeOfExprType, UnaryTransformType, BuiltinType>(
      type.getTypePtr());
}

void addType(Ast &ast, Span span, QualType type, Candidates &candidates) {
  const std::string name = spell(ast, type);
  const bool needsDeclarator = StringRef(name).ends_with(")") || StringRef(name).ends_with("]");
  if (name.empty() || name.size() > longestSpelling || needsDeclarator ||
      replaceAll(name, " ", "") == replaceAll(ast.textOf(span), " ", ""))
    return;
  llvm::SmallVector<const NamedDecl *> tags;
  collectTags(type, tags);
  addInOrder(ast, {{span, name}}, span.begin, tags, candidates);
}

/// The different types that a piece of text stands for.
llvm::SmallVector<QualType> distinct(const Ast &ast, llvm::ArrayRef<QualType> types) {
  llvm::SmallVector<QualType> found;
  for (const QualType type : types)
    if (found.size() < 3 &&
        llvm::none_of(found, [&](QualType known) { return ast.context.hasSameType(known, type); }))
      found.push_back(type);
  return found;
}

void addDeduced(Ast &ast, const DeclaratorDecl *declaration, Candidates &candidates) {
  const TypeSourceInfo *written = declaration->getTypeSourceInfo();
  const TypeLoc placeholder =
      written != nullptr ? written->getTypeLoc().getContainedAutoTypeLoc() : TypeLoc();
  const auto span = placeholder ? ast.spanOf(placeholder.getSourceRange()) : std::nullopt;
  llvm::SmallVector<QualType> types;
  for (const Decl *instance : span ? ast.index().instancesOf(declaration) : llvm::ArrayRef<const Decl *>()) {
    const auto *value = dyn_cast<ValueDecl>(instance);
    if (const AutoType *deduced = value != nullptr ? value->getType()->getContainedAutoType() : nullptr;
        deduced != nullptr && deduced->isDeduced())
      types.push_back(deduced->getDeducedType());
  }
  if (span && distinct(ast, types).size() == 1)
    addType(ast, *span, types.front(), candidates);
}

} // namespace

Candidates resolveTypes(Ast &ast) {
  Candidates candidates;
  for (const TypeSite &site : ast.index().types)
    if (const auto types = distinct(ast, ast.index().typesAt(site.span));
        isSpecifier(site.type) && types.size() == 1 && !isa<TagType, BuiltinType>(site.type.getTypePtr()))
      addType(ast, site.span, types.front(), candidates);
  for (const FunctionDecl *function : ast.index().functions)
    addDeduced(ast, function, candidates);
  return candidates;
}

Candidates simplifyTypes(Ast &ast) {
  Candidates candidates;
  for (const TypeSite &site : ast.index().types) {
    const TokenRange range = ast.tokens.within(site.span);
    const StringRef next = ast.tokens[range.last + 1];
    if (!isSpecifier(site.type) || (isa<BuiltinType>(site.type.getTypePtr()) && range.size() == 1) ||
        ast.tokens[range.first - 1] == "~")
      continue;
    const auto types = distinct(ast, ast.index().typesAt(site.span));
    if (next != "::")
      candidates.push_back({{{site.span, "int"}}});
    if (types.size() > 1)
      for (const QualType type : types)
        addType(ast, site.span, type, candidates);
    if (const auto generic = site.type.getAs<TemplateSpecializationTypeLoc>())
      for (unsigned at = 0; at < generic.getNumArgs(); ++at)
        if (const auto argument = ast.spanOf(generic.getArgLoc(at).getSourceRange());
            argument && generic.getArgLoc(at).getArgument().getKind() == TemplateArgument::Type)
          candidates.push_back(
              {{erase({site.span.begin, argument->begin}), erase({argument->end, site.span.end})}});
    if (const auto *record = types.size() == 1 ? types.front()->getAsCXXRecordDecl() : nullptr;
        record != nullptr && record->hasDefinition())
      for (const CXXBaseSpecifier &base : record->bases())
        addType(ast, site.span, base.getType(), candidates);
  }
  // A result that nothing uses.
  for (const FunctionDecl *function : ast.index().functions) {
    const auto result = ast.spanOf(function->getReturnTypeSourceRange());
    if (!result || function->getReturnType()->isVoidType() || function->isMain())
      continue;
    Edits edits = {{*result, "void"}};
    if (const auto body = ast.bodyOf(function))
      for (const int at : mentionsOf(ast, "return", *body))
        edits.push_back(erase(ast.tokens.span(at)));
    candidates.push_back({edits});
  }
  return candidates;
}

} // namespace cushrink::passes
