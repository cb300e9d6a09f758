// Before:  void f(int n) { apply([n](int a) { return a + n; }); }
// After:   struct L { int n; int operator()(int a) const { return a + n; } };    void f(int n) { apply(L{n});
// } A lambda's type has no name, which bars probes and most edits of the templates that it is passed to.

#include "../rewrite.h"

namespace cushrink::passes {
namespace {

using namespace clang;

/// The lambda as it is compiled: itself, or its first instantiation.
const LambdaExpr *compiledFormOf(Ast &ast, const Site &site) {
  for (const Expr *meaning : ast.index().expressionsAt(site.span))
    if (const auto *lambda = dyn_cast<LambdaExpr>(meaning))
      return lambda;
  return nullptr;
}

/// Each captured variable becomes a member of its name.
bool addCaptures(const Ast &ast, const LambdaExpr *lambda, std::string &members, Words &values) {
  for (const auto [capture, field, value] :
       llvm::zip(lambda->captures(), lambda->getLambdaClass()->fields(), lambda->capture_inits())) {
    const StringRef name = capture.capturesVariable() ? capture.getCapturedVar()->getName() : "";
    const std::string member = name.empty() ? "" : spell(ast, field->getType(), name);
    const auto initialiser =
        lambda->isInitCapture(&capture) ? ast.spanOf(value->getSourceRange()) : std::nullopt;
    if (member.empty())
      return false;
    members += member + ";\n";
    values.push_back((initialiser ? ast.textOf(*initialiser) : name).str());
  }
  return true;
}

std::string spacesOf(Ast &ast, const Site &site, Span heading) {
  const StringRef written = ast.textOf(heading);
  const FunctionDecl *around = site.function;
  while (around != nullptr && around->getParentFunctionOrMethod() != nullptr)
    around = dyn_cast<FunctionDecl>(around->getParentFunctionOrMethod());
  const auto runsOn = [&](StringRef keyword) {
    return containsAny(written, {"__host__", "__device__"})
               ? written.contains(keyword)
               : around != nullptr && ast.isMarked(around, keyword);
  };
  return formatted("{}{}", runsOn("__host__") ? "__host__ " : "",
                   runsOn("__device__") || runsOn("__global__") ? "__device__ " : "");
}

void addClass(Ast &ast, const Site &site, const LambdaExpr *lambda, Candidates &candidates) {
  const CXXMethodDecl *call = lambda->getCallOperator();
  const Unit *unit = ast.outermostUnitAt(site.span.begin);
  const auto body = ast.spanOf(lambda->getBody()->getSourceRange());
  std::string members;
  Words values;
  Edits inside;
  if (unit == nullptr || !body || !addCaptures(ast, lambda, members, values) ||
      !bindTemplateArguments(ast, lambda->getLambdaClass(), site.span, inside))
    return;

  Words parameters;
  Words generics;
  for (const ParmVarDecl *parameter : call->parameters()) {
    std::string text = spell(ast, parameter->getType(), parameter->getName());
    if (const auto written = ast.spanOf(parameter->getSourceRange()); text.empty() && written) {
      Edits named = inside;
      for (const int mention : mentionsOf(ast, "auto", *written)) {
        named.push_back({ast.tokens.span(mention), freshName(ast, "Auto", generics.size())});
        generics.push_back((parameter->isParameterPack() ? "class... " : "class ") + named.back().text);
      }
      text = textWith(ast, *written, named);
    }
    parameters.push_back(text);
  }
  const std::string result = spell(ast, call->getReturnType());
  const std::string name = freshName(ast, "Lambda", site.span.begin);
  const std::string definition = formatted(
      "struct {} {{\n{}{}{}{} operator()({}){} {}\n};\n", name, members,
      generics.empty() ? "" : formatted("template <{}> ", llvm::join(generics, ", ")),
      spacesOf(ast, site, {site.span.begin, body->begin}), result.empty() ? "auto" : result,
      llvm::join(parameters, ", "), lambda->isMutable() ? "" : " const", textWith(ast, *body, inside));
  candidates.push_back(
      {{{site.span, formatted("{}{{{}}", name, llvm::join(values, ", "))},
        {{unit->span.begin, unit->span.begin}, definition, EditKind::Plain, site.span.begin}}});
}

/// How a template walks a tuple or a pack. It has many instantiations, and one class can seldom stand for
/// them.
bool isPlumbing(const Ast &ast, const Site &site) {
  const auto *lambda = cast<LambdaExpr>(site.node);
  return lambda->isGenericLambda() && lambda->getLambdaClass()->getDeclContext()->isDependentContext() &&
         !ast.textOf(site.span).split('{').first.contains("device");
}

Candidates classesForLambdas(Ast &ast, bool ofPlumbing) {
  Candidates candidates;
  for (const Site &site : ast.index().sites)
    if (isa<LambdaExpr>(site.node) && isPlumbing(ast, site) == ofPlumbing)
      if (const LambdaExpr *lambda = compiledFormOf(ast, site))
        addClass(ast, site, lambda, candidates);
  return candidates;
}

} // namespace

Candidates nameLambdas(Ast &ast) { return classesForLambdas(ast, /*ofPlumbing=*/false); }
Candidates nameGenericLambdas(Ast &ast) { return classesForLambdas(ast, /*ofPlumbing=*/true); }

} // namespace cushrink::passes
