// Before:  __global__ void k() { A(); }      __global__ void k() { A a{1}; }
// After:   __device__ A object;              __device__ A a{1};
// A kernel that only makes an object gives way to a variable on the device.

#include "../rewrite.h"

namespace cushrink::passes {

using namespace clang;

Candidates replaceKernels(Ast &ast) {
  Candidates candidates;
  for (const Site &site : ast.index().sites) {
    const auto *body = dyn_cast_or_null<CompoundStmt>(ast.index().parentOf(site));
    if (body == nullptr || body->size() != 1 || site.function == nullptr ||
        body != site.function->getBody() || !ast.isMarked(site.function, "__global__") ||
        site.function->isTemplated())
      continue;
    const Unit *kernel = ast.unitOf(site.function);
    const QualType type = typeAt(ast, site);
    std::string declaration;
    if (isa<DeclStmt>(site.node))
      declaration = ast.textOf(site.span).rtrim(';');
    else if (!type.isNull() && type->isRecordType())
      declaration = spell(ast, type.getUnqualifiedType(), freshName(ast, "object", site.span.begin));
    if (kernel != nullptr && !declaration.empty())
      candidates.push_back({{{kernel->span, formatted("__device__ {};", declaration)}}});
  }
  return candidates;
}

} // namespace cushrink::passes
