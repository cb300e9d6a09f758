#pragma once

#include "cushrink/syntax/tokens.h"

/// Passes over NVVM IR. Each is described at the top of its file in src/language/nvvm/passes.
namespace cushrink::passes {

Candidates unquoteIrNames(const Tokens &tokens);
Candidates nameIrValues(const Tokens &tokens);
Candidates removeIrFunctions(const Tokens &tokens);
Candidates removeUnusedIr(const Tokens &tokens);
Candidates cutIrEdges(const Tokens &tokens);
Candidates joinIrBlocks(const Tokens &tokens);
Candidates removeIrInstructions(const Tokens &tokens);
Candidates bypassIrInstructions(const Tokens &tokens);
Candidates removeIrParameters(const Tokens &tokens);
Candidates removeIrDetails(const Tokens &tokens);
Candidates renameIr(const Tokens &tokens);

} // namespace cushrink::passes
