// Before:  void f(int a, int b) { use(b); }    f(x, 3);
// After:   void f() { use(3); }                f();

#include "../rewrite.h"

namespace cushrink::passes {
namespace {

using namespace clang;

/// Deletes the argument at each call, and at each `name(` that Clang could not resolve.
void eraseArguments(Ast &ast, const FunctionDecl *function, unsigned position, Edits &edits) {
  const Tokens &tokens = ast.tokens;
  const bool pack = function->getParamDecl(position)->isParameterPack();
  const llvm::ArrayRef<Call> calls = ast.index().callsOf(function);
  for (const Call &call : calls)
    for (unsigned at = position; at < call.arguments.size() && (pack || at == position); ++at)
      edits.push_back(eraseItemAround(ast, call.arguments[at]));
  if (!calls.empty() || function->getIdentifier() == nullptr)
    return;
  for (const int name : ast.index().tokensSpelling(function->getName())) {
    const int open = std::max(name, tokens.angleEnd(name + 1)) + 1;
    if (const auto items = tokens.items(open, tokens.partner(open));
        tokens[open] == "(" && items.size() == function->getNumParams())
      edits.push_back(tokens.eraseItem(items[position]));
  }
}

/// What can stand for the parameter inside the function: the one argument that it is ever given, or a number.
Words standInsFor(Ast &ast, const FunctionDecl *function, unsigned position) {
  Words values;
  const llvm::ArrayRef<Call> calls = ast.index().callsOf(function);
  if (calls.size() == 1 && position < calls.front().arguments.size()) {
    const Span argument = calls.front().arguments[position];
    if (llvm::any_of(ast.index().expressionsAt(argument),
                     [&](const Expr *each) { return each->isEvaluatable(ast.context); }))
      values.push_back(asOperand(ast.textOf(argument)));
  }
  const ParmVarDecl *own = function->getParamDecl(position);
  for (const ParmVarDecl *other : function->parameters())
    if (other != own && other->getIdentifier() != nullptr && values.size() < 3 &&
        (ast.context.hasSameUnqualifiedType(other->getType(), own->getType()) ||
         (other->getType()->isPointerType() && own->getType()->isPointerType())))
      values.push_back(other->getNameAsString());
  return values;
}

} // namespace

Candidates removeParameters(Ast &ast) {
  Candidates candidates;
  for (const FunctionDecl *function : ast.index().functions) {
    if (function !=
        (function->getDefinition() != nullptr ? function->getDefinition() : function->getFirstDecl()))
      continue;
    for (unsigned position = function->getNumParams(); position-- > 0;) {
      Edits edits;
      for (const FunctionDecl *each : function->redecls())
        if (const TokenRange list = parameterList(ast, each);
            position < ast.tokens.items(list.first, list.last).size())
          edits.push_back(ast.tokens.eraseItem(ast.tokens.items(list.first, list.last)[position]));
      if (edits.empty())
        continue;
      eraseArguments(ast, function, position, edits);
      const ParmVarDecl *parameter = function->getParamDecl(position);
      const llvm::ArrayRef<Use> uses =
          parameter->getIdentifier() != nullptr ? ast.index().usesOf(parameter) : llvm::ArrayRef<Use>();
      if (uses.empty()) {
        candidates.push_back({edits});
        continue;
      }
      for (const std::string &value : standInsFor(ast, function, position)) {
        candidates.push_back({edits});
        for (const Use &use : uses)
          candidates.back().edits.push_back({use.whole, value});
      }
    }
  }
  return candidates;
}

} // namespace cushrink::passes
