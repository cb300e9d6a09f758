// Before:  int leaf(int a) { ... }    int branch() { ... leaf(1) ... }    int main() { ... branch() ... }
// After:   int leaf(int a) { ... }    void probe(int a) { leaf(a); }
// A probe for every function, for when nothing names a suspect. Callees come before their callers, so the
// first probe that fails is of a function that has the failure in itself.

#include "../probe.h"

#include <llvm/ADT/StringSet.h>

namespace cushrink::passes {

namespace {

/// Such an error is in no function, and the slice from its line is the way to it.
bool failsAtNamespaceScope(Ast &ast) {
  const Offset suspect = ast.clues.suspectOffset;
  const Unit *unit = suspect == noOffset ? nullptr : ast.outermostUnitAt(suspect);
  return unit != nullptr && !unit->declarations.empty() &&
         isa<clang::VarDecl, clang::StaticAssertDecl, clang::TypedefNameDecl>(
             unwrapped(unit->declarations.back()));
}

} // namespace

Candidates probeAllFunctions(Ast &ast) {
  if (failsAtNamespaceScope(ast))
    return {};
  const Calls calls = callsIn(ast);
  Candidates candidates;
  // Were the failure below the suspect, the probe of its callees would have left nothing of it.
  if (isDear(ast) && !suspectsAmong(ast, calls.all).empty())
    return {};
  for (const clang::FunctionDecl *function : calls.all)
    addProbe(ast, function, sideOf(ast, calls, function), candidates);
  // Overloads can lead to the same line.
  llvm::StringSet<> seen;
  llvm::erase_if(candidates, [&](const Candidate &probe) {
    return probe.edits.front().text != "\n" && !seen.insert(probe.edits.front().text).second;
  });
  return candidates;
}

} // namespace cushrink::passes
