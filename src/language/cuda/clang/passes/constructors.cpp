// Before:  struct A { int x, y;  A(int n) : x(n), y() {} };
// After:   struct A { int x, y{}; };
// Often a constructor matters only because it makes its class non-trivial, and so does an initialiser.

#include "../rewrite.h"

namespace cushrink::passes {

using namespace clang;

Candidates replaceConstructors(Ast &ast) {
  Candidates candidates;
  for (const FunctionDecl *function : ast.index().functions) {
    const auto *constructor = dyn_cast<CXXConstructorDecl>(function);
    if (constructor == nullptr || !constructor->isFirstDecl() || constructor->isCopyOrMoveConstructor() ||
        constructor->getParent()->field_empty() || constructor->getParent()->hasInClassInitializer())
      continue;
    const FieldDecl *last = llvm::to_vector(constructor->getParent()->fields()).back();
    const auto field = ast.spanOf(last->getSourceRange());
    Edits edits = eraseDeclarations(ast, constructor);
    if (!field || edits.empty() || last->isBitField() || last->getType()->isReferenceType())
      continue;
    edits.push_back(insert(field->end, "{}"));
    candidates.push_back({edits});
  }
  return candidates;
}

} // namespace cushrink::passes
