#pragma once

#include "cushrink/language/pass.h"
#include "cushrink/syntax/tokens.h"

/// Passes over PTX. Each is described at the top of its file in src/language/ptx/passes.
namespace cushrink::passes {

Candidates removePtxFunctions(const Tokens &tokens);
Candidates removePtxBlocks(const Tokens &tokens);
Candidates removePtxInstructions(const Tokens &tokens);
Candidates removeUnusedPtx(const Tokens &tokens);
Candidates bypassPtxInstructions(const Tokens &tokens);
Candidates renamePtx(const Tokens &tokens);

// For PTX that is to be run.

Candidates removeDeadPtx(const Slicer &slicer, const Source &source, const Clues &clues);
Candidates removeUnreachablePtx(const Tokens &tokens);
Candidates removeOverwrittenPtx(const Tokens &tokens);
Candidates removePtxEffects(const Tokens &tokens);
Candidates settlePtxBranches(const Tokens &tokens);
Candidates restartPtxSums(const Tokens &tokens);
/// For a launch with these extents: "tid.x" and so on, each with its count, if that is over 1.
using Axes = std::vector<std::pair<std::string, unsigned>>;
Candidates storeEarlierInPtx(const Tokens &tokens, const Axes &axes);
/// Runs a text, and gives the bytes that it leaves in a variable.
using ReadVariable = llvm::function_ref<std::string(const std::string &, StringRef)>;
Candidates settlePtxGuards(const Tokens &tokens, ReadVariable read);
Candidates replacePtxByValues(const Tokens &tokens, ReadVariable read);

} // namespace cushrink::passes
