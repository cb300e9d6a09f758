// Before:  __global__ void k(Depot *d) { d->reserve[bin] = -owed; }
// After:   __device__ int out;  __global__ void k(Depot *d) { out = -owed; }
// For wrong code: with its inputs and its result in variables, a kernel needs no arguments, and `main` no
// data.

#include "../rewrite.h"

namespace cushrink::passes {

using namespace clang;

Candidates replaceByOutputs(Ast &ast) {
  const Index &index = ast.index();
  Candidates candidates;
  for (const Site &site : index.sites) {
    const auto *store = dyn_cast_or_null<BinaryOperator>(index.parentOf(site));
    if (store == nullptr || store->getOpcode() != BO_Assign || !isWrittenTo(index, site) ||
        site.function == nullptr || site.function->isMain() || ast.sizeOf(site.span) == 1)
      continue;
    const QualType type = typeAt(ast, site);
    const std::string name = freshName(ast, "out", site.span.begin);
    const std::string declaration =
        !type.isNull() && type->isArithmeticType() ? spell(ast, type.getUnqualifiedType(), name) : "";
    if (const Unit *unit = ast.outermostUnitAt(site.span.begin); unit != nullptr && !declaration.empty())
      candidates.push_back(
          {{{site.span, name}, insert(unit->span.begin, formatted("__device__ {};\n", declaration))}});
  }
  return candidates;
}

} // namespace cushrink::passes
