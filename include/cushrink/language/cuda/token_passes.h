#pragma once

#include "cushrink/language/language.h"
#include "cushrink/syntax/tokens.h"

/// Passes that need only tokens and brackets, and so work on anything that Clang rejects.
/// Each is described at the top of its file in src/language/cuda/passes.
namespace cushrink::passes {

Candidates replaceDigraphs(const Tokens &tokens);
Candidates removeDirectives(const Tokens &tokens);
Candidates removeChunks(const Tokens &tokens);
Candidates openAccess(const Tokens &tokens);
Candidates removeSpecifiers(const Tokens &tokens);
Candidates removeNamespaces(const Tokens &tokens, const Language &language);
Candidates simplifyLaunches(const Tokens &tokens);
Candidates simplifyAsm(const Tokens &tokens);
Candidates removeListItems(const Tokens &tokens);
Candidates simplifyBrackets(const Tokens &tokens);
Candidates simplifyLiterals(const Tokens &tokens);
Candidates markCounts(const Tokens &tokens);
Candidates lowerCounts(const Tokens &tokens);
Candidates simplifyCasts(const Tokens &tokens);
Candidates mergeDeclarations(const Tokens &tokens);
Candidates removeTokens(const Tokens &tokens);

} // namespace cushrink::passes
