#pragma once

#include "cushrink/language/cuda/analysis.h"

/// Passes over the AST. Each is described at the top of its file in src/language/cuda/clang/passes.
namespace cushrink::passes {

Candidates probeSuspects(Ast &ast);
Candidates keepPlainPart(Ast &ast);
Candidates probeAllFunctions(Ast &ast);
Candidates probeKernels(Ast &ast);
Candidates removeBodies(Ast &ast);
Candidates defineFunctions(Ast &ast);
Candidates removeDeclarations(Ast &ast);
Candidates removeStatements(Ast &ast);
Candidates thinBlocks(Ast &ast);
Candidates unwrapStatements(Ast &ast);
Candidates hoistOperands(Ast &ast);
Candidates foldConstants(Ast &ast);
Candidates replaceByValues(Ast &ast);
Candidates replaceByInputs(Ast &ast);
Candidates replaceByOutputs(Ast &ast);
Candidates giveOwnKernel(Ast &ast);
Candidates halveLongFunctions(Ast &ast);
Candidates removeUnusedLocals(Ast &ast);
Candidates resolveTypes(Ast &ast);
Candidates simplifyTypes(Ast &ast);
Candidates inlineTypedefs(Ast &ast);
Candidates removeParameters(Ast &ast);
Candidates removeClauses(Ast &ast);
Candidates removeTemplateParameters(Ast &ast);
Candidates expandPacks(Ast &ast);
Candidates promoteSpecialisations(Ast &ast);
Candidates removeBases(Ast &ast);
Candidates replaceClasses(Ast &ast);
Candidates moveMembers(Ast &ast);
Candidates replaceConstructors(Ast &ast);
Candidates removeIndirection(Ast &ast);
Candidates replaceKernels(Ast &ast);
Candidates defineInPlace(Ast &ast);
Candidates inlineCalls(Ast &ast);
Candidates writeOutInstances(Ast &ast);
Candidates nameLambdas(Ast &ast);
Candidates nameGenericLambdas(Ast &ast);
Candidates removeVariables(Ast &ast);
Candidates printEarlier(Ast &ast);
Candidates rename(Ast &ast);

} // namespace cushrink::passes
