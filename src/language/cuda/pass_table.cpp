#include "cushrink/language/cuda/ast_passes.h"
#include "cushrink/language/cuda/cuda.h"
#include "cushrink/language/cuda/slices.h"
#include "cushrink/language/cuda/token_passes.h"
#include "cushrink/syntax/comments.h"

namespace cushrink {

llvm::ArrayRef<Pass> cudaPasses() {
  using namespace passes;
  using enum Pass::Trait;

  // What removes the most for each test comes first. After a large gain the schedule starts again at the top.
  // The numbers are sizes in tokens, above which a pass was measured to cost more than it finds.
  static const auto table = std::to_array<Pass>({
      {"one-kernel", probeKernels, Cheapens | Slices | Ordered},
      {"lower-counts", lowerCounts, Repeats | Cheapens | Ordered | Always | MayGrow},
      {"counts", markCounts, Reframes | Ordered | Always | MayGrow, 50'000},
      {"comments", removeComments, Bulk | Always},
      {"digraphs", replaceDigraphs, Always | MayGrow},
      {"access", openAccess, Always | MayGrow, 30'000},

      {"shallow-slice", sliceShallowly, Slices},
      {"probes", probeSuspects, Slices | Ordered},
      {"suspect-slice", sliceFromSuspect, Slices},
      {"source-slice", sliceFromSource, Slices | Ordered},
      {"unused-slice", sliceUnused, Slices},
      {"plain-part", keepPlainPart, Slices | Ordered, 200'000},
      {"constants", foldConstants, Bulk | MayGrow, 200'000},
      // Only a language that can run the text lets this one apply.
      {"own-kernel", giveOwnKernel, ForPrograms | Ordered | Always, 0},
      {"all-probes", probeAllFunctions, Slices | Locates, 200'000},
      // A large text is sliced before it is worth a test that removes nothing.
      {"access", openAccess, Always | MayGrow, 200'000},
      {"lambdas", nameLambdas, Always | MayGrow | Bulk, 60'000},
      // Again, for the functions that take what was a lambda.
      {"all-probes", probeAllFunctions, Slices | Locates, 60'000},
      {"roots", releaseRoots, Slices | Bulk | Ordered},
      {"print-earlier", printEarlier, ForPrograms | MayGrow | Always, 2'000},
      {"outputs", replaceByOutputs, ForPrograms | MayGrow | Always, 2'000},
      {"long-functions", halveLongFunctions, Bulk | Ordered, 100'000},
      {"unused-locals", removeUnusedLocals, Bulk | Ordered, 100'000},
      {"statements", removeStatements, Ordered, 400'000},
      {"thinning", thinBlocks, Ordered, 1'000'000},
      {"bodies", removeBodies, 0, 400'000},
      {"directives", removeDirectives, Bulk | Always, 20'000},
      {"declarations", removeDeclarations, 0, 1'000'000},
      {"clauses", removeClauses, Bulk, 200'000},
      {"resolve-types", resolveTypes, Bulk, 200'000},
      {"bases", removeBases, 0, 200'000},
      {"unwrap", unwrapStatements, 0, 100'000},
      {"values", replaceByValues, 0, 100'000},
      {"operands", hoistOperands, 0, 100'000},
      {"inputs", replaceByInputs, 0, 100'000},
      {"launches", simplifyLaunches, Bulk},
      {"parameters", removeParameters, 0, 50'000},
      {"simplify-types", simplifyTypes, 0, 50'000},
      {"namespaces", removeNamespaces, Bulk | Ordered | Always, 5'000},
      {"generic-lambdas", nameGenericLambdas, Always | MayGrow | Bulk, 3'000},
      {"specifiers", removeSpecifiers, Bulk | Ordered, 20'000},
      {"typedefs", inlineTypedefs, 0, 20'000},
      {"calls", inlineCalls, 0, 20'000},
      {"template-parameters", removeTemplateParameters, 0, 20'000},
      {"specialisations", promoteSpecialisations, MayGrow, 20'000},
      {"instances", writeOutInstances, MayGrow, 2'000},
      {"packs", expandPacks, MayGrow, 20'000},
      {"members", moveMembers, 0, 20'000},
      {"variables", removeVariables, 0, 20'000},
      {"classes", replaceClasses, 0, 20'000},
      {"constructors", replaceConstructors, 0, 1'000},
      {"indirection", removeIndirection, 0, 1'000},
      {"kernels", replaceKernels, 0, 1'000},
      {"asm", simplifyAsm, 0, 20'000},
      {"casts", simplifyCasts, Bulk, 20'000},
      {"chunks", removeChunks, LastResort | Ordered},
      {"list-items", removeListItems, LastResort | Ordered, 20'000},
      {"brackets", simplifyBrackets, LastResort, 20'000},
      {"literals", simplifyLiterals, LastResort | Bulk, 20'000},
      {"token-windows", removeTokens, LastResort | Ordered, 1'000},
      {"in-place", defineInPlace, Final, 1'000},
      {"merging", mergeDeclarations, Final | Bulk, 20'000},
      {"define", defineFunctions, Final | MayGrow | Ordered, 20'000},
      {"rename", passes::rename, Final | MayGrow | Ordered, 200'000},
  });

  return table;
}

} // namespace cushrink
