// Before:  __global__ void k(int *p) { use(table(p)[threadIdx.x]); }
// After:   __global__ void k(int *p, int in) { use(in); }
// The value stays unknown to the optimiser, as a constant would not. Where the function has callers, a global
// variable serves instead of a parameter.

#include "../rewrite.h"

namespace cushrink::passes {

using namespace clang;

Candidates replaceByInputs(Ast &ast) {
  const Index &index = ast.index();
  Candidates candidates;
  for (const Site &site : index.sites) {
    const QualType type = site.function != nullptr ? typeAt(ast, site) : QualType();
    if (type.isNull() || !(type->isScalarType() || type->isRecordType()) || index.standsInBlock(site) ||
        isDeclarator(site) || ast.sizeOf(site.span) < 2 || site.function->isMain())
      continue;
    const bool entry = isEntryPoint(ast, site.function);
    const bool byValue = entry ? !isWrittenTo(index, site) : type->isScalarType();
    const std::string name = freshName(ast, "in", site.span.begin);
    const std::string declaration = spell(
        ast, byValue ? type.getUnqualifiedType() : ast.context.getPointerType(type.getUnqualifiedType()),
        name);
    const Unit *unit = ast.outermostUnitAt(site.span.begin);
    if (declaration.empty() || unit == nullptr)
      continue;
    const bool onDevice =
        ast.isMarked(site.function, "__device__") || ast.isMarked(site.function, "__global__");
    const std::string value = byValue ? name : "*" + name;
    candidates.push_back(
        {{{site.span, isa_and_nonnull<MemberExpr>(index.parentOf(site)) ? asOperand(value) : value},
          entry
              ? appendParameter(ast, site.function, declaration)
              : insert(unit->span.begin, formatted("{}{};\n", onDevice ? "__device__ " : "", declaration))}});
  }
  return candidates;
}

} // namespace cushrink::passes
