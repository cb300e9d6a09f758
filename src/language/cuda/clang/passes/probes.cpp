// Before:  __device__ int weight(int phase) { ... }    and a library that calls it
// After:   __device__ int weight(int phase) { ... }    __global__ void k(int a, int *p) { *p = weight(a); }
// Only what the suspect needs is kept, so the whole call chain above it goes in one test.

#include "../probe.h"

namespace cushrink::passes {
namespace {

using namespace clang;

constexpr std::size_t mostWithCallers = 48;
/// With no more than these, each is tried by itself, and from both sides.
constexpr std::size_t fewFunctions = 8;

/// One candidate that probes all that the function calls, or the nearest below that a probe can name.
void addCallees(Ast &ast, const Calls &calls, const FunctionDecl *function, Candidates &candidates) {
  Functions below;
  below.insert_range(calls.callees.lookup(function));
  Candidate all{{insert(ast.tokens.text().size(), "\n")}};
  for (std::size_t next = 0; next < below.size(); ++next) {
    Candidates one;
    addProbe(ast, below[next], sideOf(ast, calls, below[next]), one);
    if (one.empty()) {
      below.insert_range(calls.callees.lookup(below[next]));
      continue;
    }
    if (const std::string &line = one[0].edits[0].text; all.edits[0].text.find(line) == std::string::npos)
      all.edits[0].text += line.substr(1);
    llvm::append_range(all.edits, llvm::drop_begin(one[0].edits));
    llvm::append_range(all.roots, one[0].roots);
  }
  if (!all.roots.empty())
    candidates.push_back(std::move(all));
}

Functions withCallers(Functions targets, const Calls &calls) {
  for (std::size_t next = 0; next < targets.size() && targets.size() < mostWithCallers; ++next) {
    const std::vector<const FunctionDecl *> callers = calls.callers.lookup(targets[next]->getCanonicalDecl());
    targets.insert_range(llvm::ArrayRef(callers).take_front(mostSuspects));
  }
  if (calls.all.size() <= fewFunctions)
    targets.insert_range(calls.all);
  return targets;
}

/// From the innermost function of a constant expression that fails, outwards.
void addEvaluations(Ast &ast, const Calls &calls, Candidates &candidates) {
  Functions targets;
  for (const FunctionDecl *function : calls.all) {
    if (const auto span = ast.spanOf(function->getSourceRange());
        span && span->contains(ast.clues.evaluatedOffset) && targets.size() < mostSuspects) {
      targets.insert_range(calls.callees.lookup(function));
      targets.insert(function);
    }
  }
  for (const FunctionDecl *function : withCallers(targets, calls))
    if (function->isConstexpr())
      addProbe(ast, function, Side::Compiler, candidates);
}

} // namespace

Candidates probeSuspects(Ast &ast) {
  Candidates candidates;
  const Calls calls = callsIn(ast);
  if (ast.clues.evaluatedOffset != noOffset) {
    addEvaluations(ast, calls, candidates);
    return candidates;
  }
  const Functions suspects = suspectsAmong(ast, calls.all);
  // The suspect is named after its callees have been inlined into it.
  if (!suspects.empty() && isDear(ast))
    addCallees(ast, calls, suspects.front(), candidates);
  for (const FunctionDecl *function : withCallers(suspects, calls)) {
    const bool onDevice = ast.isMarked(function, "__device__");
    if (onDevice || function->isConstexpr())
      addProbe(ast, function, Side::Device, candidates);
    if (!onDevice || ast.isMarked(function, "__host__"))
      addProbe(ast, function, Side::Host, candidates);
  }
  return candidates;
}

} // namespace cushrink::passes
