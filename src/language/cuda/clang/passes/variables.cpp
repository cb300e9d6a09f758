// Before:  int n = p[0];  use(n);
// After:   use(p[0]);      or      use(other);      or with `int n` as a parameter of the kernel

#include "../rewrite.h"

namespace cushrink::passes {
namespace {

using namespace clang;

Edits replaceUses(Ast &ast, const VarDecl *variable, Edits edits, const std::string &text,
                  Offset copiedFrom = noOffset) {
  for (const Use &use : ast.index().usesOf(variable))
    edits.push_back({use.whole, text, EditKind::Plain, copiedFrom});
  // Clang does not see a launch's configuration.
  for (const Span hidden : ast.hidden)
    for (const int mention : mentionsOf(ast, variable->getName(), hidden))
      edits.push_back({ast.tokens.span(mention), text});
  return edits;
}

void addInlined(Ast &ast, const VarDecl *variable, const Edits &erased, Candidates &candidates) {
  const auto value = variable->hasInit() ? ast.spanOf(variable->getInit()->getSourceRange()) : std::nullopt;
  const int name = ast.tokenAt(variable->getLocation());
  const std::string type = spell(ast, variable->getType().getUnqualifiedType());
  if (value && ast.tokens[name + 1] == "=" && ast.tokens[name + 2] != "{")
    candidates.push_back({replaceUses(ast, variable, erased, asOperand(ast.textOf(*value)), value->begin)});
  else if (value && !type.empty() && variable->getType()->isRecordType()) {
    const int open = name + (ast.tokens[name + 1] == "=" ? 2 : 1);
    const StringRef arguments =
        ast.tokens.opens(open) ? ast.textOf(ast.tokens.span(open, ast.tokens.partner(open))) : "{}";
    candidates.push_back({replaceUses(ast, variable, erased, type + arguments.str(), value->begin)});
  }
}

void addRedirected(Ast &ast, const VarDecl *variable, const Edits &erased,
                   llvm::ArrayRef<const VarDecl *> earlier, Candidates &candidates) {
  constexpr int most = 3;
  int added = 0;
  for (const VarDecl *other : earlier) {
    const QualType a = variable->getType().getNonReferenceType();
    const QualType b = other->getType().getNonReferenceType();
    if (ast.context.hasSameUnqualifiedType(a, b) || (a->isArithmeticType() && b->isArithmeticType()) ||
        ((a->isPointerType() || a->isArrayType()) && b->isPointerType()))
      candidates.push_back({replaceUses(ast, variable, erased, other->getNameAsString())});
    else if (b->isPointerType() && ast.context.hasSameUnqualifiedType(a, b->getPointeeType()))
      candidates.push_back({replaceUses(ast, variable, erased, "(*" + other->getNameAsString() + ")")});
    else
      continue;
    if (++added == most)
      break;
  }
}

} // namespace

Candidates removeVariables(Ast &ast) {
  Candidates candidates;
  llvm::DenseMap<const DeclContext *, std::vector<const VarDecl *>> earlier;
  for (const Decl *declaration : ast.index().declarations) {
    const auto *variable = dyn_cast<VarDecl>(declaration);
    if (variable == nullptr || variable->getIdentifier() == nullptr)
      continue;
    const Edits erased = isa<ParmVarDecl>(variable) ? Edits() : eraseDeclarations(ast, variable);
    if (!erased.empty()) {
      addInlined(ast, variable, erased, candidates);
      addRedirected(ast, variable, erased, earlier[variable->getDeclContext()], candidates);
      const auto *function = dyn_cast<FunctionDecl>(variable->getDeclContext());
      if (const std::string parameter =
              spell(ast, variable->getType().getNonReferenceType().getUnqualifiedType(), variable->getName());
          !parameter.empty() && isEntryPoint(ast, function)) {
        candidates.push_back({erased});
        candidates.back().edits.push_back(appendParameter(ast, function, parameter));
      }
      Edits withUsers = erased;
      for (const Use &use : ast.index().usesOf(variable))
        if (const Site *statement = ast.index().statementAround(use.name))
          withUsers.push_back(erase(wholeStatement(ast, *statement)));
      if (variable->isLocalVarDecl())
        candidates.push_back({withUsers});
    }
    earlier[variable->getDeclContext()].push_back(variable);
  }
  return candidates;
}

} // namespace cushrink::passes
