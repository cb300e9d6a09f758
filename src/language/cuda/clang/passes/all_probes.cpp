// Before:  int leaf(int a) { ... }    int branch() { ... leaf(1) ... }    int main() { ... branch() ... }
// After:   int leaf(int a) { ... }    void probe(int a) { leaf(a); }
// A probe for every function, for when nothing names a suspect. Callees come before their callers, so the
// first probe that fails is of a function that has the failure in itself.

#include "../probe.h"
#include "cushrink/language/cuda/extent.h"

#include <llvm/ADT/StringSet.h>

namespace cushrink::passes {

Candidates probeAllFunctions(Ast &ast) {
  const Calls calls = callsIn(ast);
  Candidates candidates;
  // An error at namespace scope is in no function, and the slice from its line is the way to it.
  const Offset suspect = ast.clues.suspectOffset;
  if (const TokenRange around =
          suspect == noOffset ? TokenRange() : declarationAround(ast.tokens, ast.tokens.indexAt(suspect));
      around.size() > 0 && !isOneOf(ast.tokens[around.first], {"template"}) &&
      ast.tokens[around.last] == ";" && ast.tokens.enclosing(around.first) < 0)
    return candidates;
  for (const clang::FunctionDecl *function : calls.all) {
    const bool deviceOnly = ast.isMarked(function, "__device__") && !ast.isMarked(function, "__host__");
    addProbe(ast, function, deviceOnly || calls.onDevice.contains(function) ? Side::Device : Side::Host,
             candidates);
  }
  // Overloads can lead to the same line.
  llvm::StringSet<> seen;
  llvm::erase_if(candidates, [&](const Candidate &probe) {
    return probe.edits.front().text != "\n" && !seen.insert(probe.edits.front().text).second;
  });
  return candidates;
}

} // namespace cushrink::passes
