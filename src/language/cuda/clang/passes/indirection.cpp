// Before:  void f(A **p, B *q) { int t[1];  use(**p, q->x, t[0], t); }
// After:   void f(A *p, B q)   { int t;     use(*p, q.x, t, &t); }
// One variable at a time loses a pointer or an array's bound.

#include "../rewrite.h"

namespace cushrink::passes {
namespace {

using namespace clang;

/// Makes a use of the pointer or array into one of what it led to.
Edit directUse(const Tokens &tokens, int name) {
  const bool followsOperand = tokens.isName(name - 2) || tokens.is(name - 2, TokenKind::Number);
  if (tokens[name + 1] == "->")
    return {tokens.span(name + 1), "."};
  if (tokens[name + 1] == "[")
    return erase(tokens.span(name + 1, tokens.after(name + 1) - 1));
  if (tokens[name - 1] == "*" && !followsOperand)
    return erase(tokens.span(name - 1));
  return insert(tokens.span(name).begin, "&");
}

} // namespace

Candidates removeIndirection(Ast &ast) {
  const Tokens &tokens = ast.tokens;
  Candidates candidates;
  for (const Decl *declaration : ast.index().declarations) {
    const auto *variable = dyn_cast<VarDecl>(declaration);
    if (variable == nullptr || variable->getIdentifier() == nullptr || variable->hasInit())
      continue;
    const int name = ast.tokenAt(variable->getLocation());
    const auto *function = dyn_cast<FunctionDecl>(variable->getDeclContext());
    // A caller would have to change too.
    const bool hasCallers =
        isa<ParmVarDecl>(variable) && (function == nullptr || !isEntryPoint(ast, function));
    if (hasCallers || (tokens[name - 1] != "*" && tokens[name + 1] != "["))
      continue;
    Edits edits = {erase(tokens[name + 1] == "[" ? tokens.span(name + 1, tokens.after(name + 1) - 1)
                                                 : tokens.span(name - 1))};
    for (const Use &use : ast.index().usesOf(variable))
      edits.push_back(directUse(tokens, tokens.indexAt(use.name)));
    candidates.push_back({edits});
  }
  return candidates;
}

} // namespace cushrink::passes
