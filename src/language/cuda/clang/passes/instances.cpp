// Before:  template <int N> int f(int a) { if constexpr (N) return f<0>(-a); else return a; }    f<1>(n);
// After:   int f0(int a) { return a; }    int f1(int a) { return f0(-a); }    f1(n);
// A function template that calls itself cannot be inlined, but its instances can.

#include "../rewrite.h"

#include <clang/AST/DynamicRecursiveASTVisitor.h>

namespace cushrink::passes {
namespace {

using namespace clang;

/// Writes the instances of one template as functions, each after those that it calls.
class Instances {
public:
  Instances(Ast &ast, const FunctionDecl *pattern, Span body) : ast_(ast), pattern_(pattern), body_(body) {}

  /// Adds the edit that leads the call to a function. False if that cannot be written.
  bool redirect(const CallExpr *call, Edits &edits) {
    constexpr std::size_t mostInstances = 4;
    const FunctionDecl *instance = call->getDirectCallee()->getDefinition();
    const auto callee = ast_.spanOf(call->getCallee()->getSourceRange());
    if (instance == nullptr || !callee)
      return false;
    const auto [entry, added] = names_.try_emplace(
        instance, freshName(ast_, pattern_->getName(), static_cast<Offset>(names_.size())));
    edits.push_back({*callee, entry->second});
    return !added || (names_.size() <= mostInstances && define(instance, entry->second));
  }

  /// Those that were written since the last time.
  std::string takeDefinitions() { return std::exchange(definitions_, ""); }

private:
  struct Body : DynamicRecursiveASTVisitor {
    explicit Body(Instances &outer) : outer(outer) {}
    bool VisitIfStmt(IfStmt *choice) override {
      llvm::append_range(edits, keepChosenBranch(outer.ast_, choice));
      return true;
    }
    bool VisitCallExpr(CallExpr *call) override {
      const FunctionDecl *callee = call->getDirectCallee();
      return callee == nullptr || callee->getTemplateInstantiationPattern() != outer.pattern_ ||
             outer.redirect(call, edits);
    }
    Instances &outer;
    Edits edits;
  };

  bool define(const FunctionDecl *instance, const std::string &name) {
    Body body(*this);
    if (!bindTemplateArguments(ast_, instance, body_, body.edits) || !body.TraverseStmt(instance->getBody()))
      return false;
    Words parameters;
    for (const ParmVarDecl *each : instance->parameters())
      parameters.push_back(spell(ast_, each->getType(), each->getName()));
    const std::string heading =
        spell(ast_, instance->getReturnType(), formatted("{}({})", name, llvm::join(parameters, ", ")));
    for (const char *side : {"__host__", "__device__"})
      if (ast_.isMarked(pattern_, side))
        definitions_ += formatted("{} ", side);
    definitions_ += formatted("{}{} {}\n", instance->isConstexpr() ? "constexpr " : "", heading,
                              textWith(ast_, body_, body.edits));
    return !heading.empty() && !llvm::is_contained(parameters, "");
  }

  Ast &ast_;
  const FunctionDecl *pattern_;
  Span body_;
  std::map<const FunctionDecl *, std::string> names_;
  std::string definitions_;
};

/// Nothing if a call from outside the body cannot be redirected.
std::optional<Edits> writeOut(Ast &ast, const FunctionDecl *pattern, Span body) {
  Instances instances(ast, pattern, body);
  Edits edits = eraseCopiedDeclarations(ast, pattern);
  std::map<Offset, std::string> aboveCallers;
  for (const Call &call : ast.index().callsOf(pattern)) {
    if (body.contains(call.span))
      continue;
    const Unit *caller = ast.outermostUnitAt(call.span.begin);
    const auto *expression = dyn_cast<CallExpr>(call.expression);
    if (caller == nullptr || expression == nullptr || expression->getDirectCallee() == nullptr ||
        call.callee->isTemplated() || !instances.redirect(expression, edits))
      return std::nullopt;
    aboveCallers[caller->span.begin] += instances.takeDefinitions();
  }
  for (const auto &[place, definitions] : aboveCallers)
    edits.push_back({{place, place}, definitions, EditKind::Plain, body.begin});
  return edits;
}

} // namespace

Candidates writeOutInstances(Ast &ast) {
  Candidates candidates;
  for (const FunctionDecl *function : ast.index().functions) {
    const auto body = ast.bodyOf(function);
    const llvm::ArrayRef<Call> calls = ast.index().callsOf(function);
    const auto isInside = [&](const Call &call) { return body->contains(call.span); };
    if (!body || function->getDescribedFunctionTemplate() == nullptr || function->isCXXClassMember() ||
        function->getIdentifier() == nullptr || llvm::none_of(calls, isInside))
      continue;
    if (std::optional<Edits> edits = writeOut(ast, function, *body))
      candidates.push_back({std::move(*edits)});
  }
  return candidates;
}

} // namespace cushrink::passes
