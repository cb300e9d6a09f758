#pragma once

#include "cushrink/syntax/tokens.h"

/// Passes over PTX. Each is described at the top of its file in src/language/ptx/passes.
namespace cushrink::passes {

Candidates removePtxFunctions(const Tokens &tokens);
Candidates removePtxBlocks(const Tokens &tokens);
Candidates removePtxInstructions(const Tokens &tokens);
Candidates removeUnusedPtx(const Tokens &tokens);
Candidates bypassPtxInstructions(const Tokens &tokens);
Candidates renamePtx(const Tokens &tokens);

} // namespace cushrink::passes
