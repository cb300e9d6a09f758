// Before:  int f() { ... }    void g() { ... }
// After:   int f();           void g() {}        or      int f() { return {}; }

#include "../rewrite.h"

namespace cushrink::passes {

using namespace clang;

namespace {

bool returnsNothing(const FunctionDecl *function) { return function->getReturnType()->isVoidType(); }

/// `return {};` would be a null pointer, or would not compile.
bool canReturnDefault(const FunctionDecl *function) {
  const QualType result = function->getDeclaredReturnType();
  return !result->isReferenceType() && !result->isPointerType() && result->getContainedAutoType() == nullptr;
}

} // namespace

Candidates removeBodies(Ast &ast) {
  Candidates candidates;
  for (const Unit &unit : ast.units()) {
    const auto *function =
        unit.declarations.empty() ? nullptr : dyn_cast<FunctionDecl>(unwrapped(unit.declarations.front()));
    const auto body = function != nullptr ? ast.bodyOf(function) : std::nullopt;
    if (!body)
      continue;
    const bool deduced = function->getDeclaredReturnType()->getContainedAutoType() != nullptr;
    if (returnsNothing(function) && ast.sizeOf(*body) > 2)
      candidates.push_back({{{*body, "{}"}}});
    if (!deduced && (!returnsNothing(function) || isa<CXXConstructorDecl>(function)))
      candidates.push_back({{function->getQualifierLoc() ? erase(unit.span) : Edit{*body, ";"}}});
    if (!returnsNothing(function) && canReturnDefault(function) && ast.sizeOf(*body) > 6)
      candidates.push_back({{{*body, "{ return {}; }"}}});
  }
  return candidates;
}

/// The reverse, for a device function that the repro still calls: ptxas wants its definition.
Candidates defineFunctions(Ast &ast) {
  Candidates candidates;
  for (const FunctionDecl *function : ast.index().functions) {
    const Unit *unit = ast.unitOf(function);
    if (unit == nullptr || function->isDefined() || !ast.isMarked(function, "__device__") ||
        ast.index().callsOf(function).empty())
      continue;
    std::string body = returnsNothing(function) ? "{}" : "{ return {}; }";
    if (const std::string kept =
            spell(ast, function->getReturnType().getNonReferenceType().getUnqualifiedType(), "v");
        function->getReturnType()->isReferenceType())
      body = formatted("{{ static {}; return v; }", kept);
    const Edit define{{unit->span.end - 1, unit->span.end}, " " + body};
    candidates.push_back({{define}});
    candidates.push_back({{define, insert(ast.offsetOf(function->getInnerLocStart()), "__noinline__ ")}});
  }
  return candidates;
}

} // namespace cushrink::passes
