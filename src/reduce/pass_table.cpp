#include "cushrink/reduce/pass_table.h"

#include "cushrink/clang/passes.h"
#include "cushrink/ptx/passes.h"
#include "cushrink/reduce/slices.h"
#include "cushrink/syntax/passes.h"

#include <array>

namespace cushrink {
namespace {

using namespace passes;
using enum Pass::Trait;

/// What removes the most for each test comes first. After a large gain the schedule starts again at the top.
const auto cudaPasses = std::to_array<Pass>({
    {"comments", removeComments, Bulk | Always},
    {"digraphs", replaceDigraphs, Always | MayGrow},
    {"access", openAccess, Always | MayGrow, 200'000},
    {"probes", probeSuspects, Slices | Ordered},
    {"suspect-slice", sliceFromSuspect, Slices},
    {"source-slice", sliceFromSource, Slices | Ordered},
    {"unused-slice", sliceUnused, Slices},
    {"all-probes", probeAllFunctions, Slices | Locates, 200'000},
    {"lambdas", nameLambdas, Always | MayGrow | Bulk, 60'000},
    // Again, for the functions that take what was a lambda.
    {"all-probes", probeAllFunctions, Slices | Locates, 60'000},
    {"roots", releaseRoots, Slices | Bulk | Ordered},
    {"print-earlier", printEarlier, WrongCodeOnly | MayGrow | Always, 2'000},
    {"statements", removeStatements, Ordered, 400'000},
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
    {"specifiers", removeSpecifiers, Bulk | Ordered, 20'000},
    {"typedefs", inlineTypedefs, 0, 20'000},
    {"calls", inlineCalls, 0, 20'000},
    {"template-parameters", removeTemplateParameters, 0, 20'000},
    {"specialisations", promoteSpecialisations, MayGrow, 20'000},
    {"packs", expandPacks, MayGrow, 20'000},
    {"members", moveMembers, 0, 20'000},
    {"variables", removeVariables, 0, 20'000},
    {"classes", replaceClasses, 0, 20'000},
    {"asm", simplifyAsm, 0, 20'000},
    {"chunks", removeChunks, LastResort | Ordered},
    {"list-items", removeListItems, LastResort | Ordered, 20'000},
    {"brackets", simplifyBrackets, LastResort, 20'000},
    {"literals", simplifyLiterals, LastResort | Bulk, 20'000},
    {"token-windows", removeTokens, LastResort | Ordered, 1'000},
    {"define", defineFunctions, Final | MayGrow | Ordered, 20'000},
    {"rename", passes::rename, Final | MayGrow | Ordered, 200'000},
});

const auto ptxPasses = std::to_array<Pass>({
    {"comments", removeComments, Bulk | Always},
    {"ptx-functions", removePtxFunctions, Bulk | Ordered},
    {"ptx-blocks", removePtxBlocks, Bulk | Ordered},
    {"ptx-instructions", removePtxInstructions, Bulk | Ordered},
    {"ptx-unused", removeUnusedPtx, Bulk | Always},
    {"ptx-operands", bypassPtxInstructions, Ordered, 100'000},
    {"ptx-rename", renamePtx, Final | Bulk | MayGrow},
});

} // namespace

llvm::ArrayRef<Pass> passesFor(Language language) {
  return language == Language::Cuda ? llvm::ArrayRef(cudaPasses) : llvm::ArrayRef(ptxPasses);
}

} // namespace cushrink
