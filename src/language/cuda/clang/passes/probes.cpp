// Before:  __device__ int weight(int phase) { ... }    and a library that calls it
// After:   __device__ int weight(int phase) { ... }    __global__ void k(int a, int *p) { *p = weight(a); }
// Only what the suspect needs is kept, so the whole call chain above it goes in one test.

#include "../probe.h"

#include <clang/AST/Mangle.h>
#include <llvm/Demangle/Demangle.h>

namespace cushrink::passes {
namespace {

using namespace clang;

/// A probe that fails is a cheap test, since little is left; these bound how many there are.
constexpr std::size_t mostSuspects = 24;
constexpr std::size_t mostWithCallers = 48;
/// With no more than these, each is tried by itself, and from both sides.
constexpr std::size_t fewFunctions = 8;

std::string baseNameOf(const std::string &mangled) {
  llvm::ItaniumPartialDemangler demangler;
  if (demangler.partialDemangle(mangled.c_str()))
    return mangled;
  const std::unique_ptr<char, decltype(&std::free)> name(demangler.getFunctionBaseName(nullptr, nullptr),
                                                         std::free);
  return name ? name.get() : "";
}

Functions findSuspects(Ast &ast, const Functions &all) {
  Functions suspects;
  const std::string baseName = baseNameOf(ast.clues.suspectFunction);
  ASTNameGenerator mangler(ast.context);
  std::vector<const FunctionDecl *> alike;
  for (const FunctionDecl *function : all) {
    const auto span = ast.spanOf(function->getSourceRange());
    const bool named =
        !baseName.empty() && StringRef(function->getNameAsString()).split('<').first == baseName;
    if (named && mangler.getName(function) == ast.clues.suspectFunction)
      suspects.insert(function);
    else if (named || (span && span->contains(ast.clues.suspectOffset)))
      alike.push_back(function);
  }
  // nvcc mangles local and internal names in its own way. The user's types come last, and are the likelier
  // cause.
  if (suspects.empty())
    suspects.insert_range(llvm::reverse(llvm::ArrayRef(alike).take_back(mostSuspects)));
  return suspects;
}

Functions chooseTargets(Ast &ast) {
  const Calls calls = callsIn(ast);
  Functions targets = findSuspects(ast, calls.all);
  for (std::size_t next = 0; next < targets.size() && targets.size() < mostWithCallers; ++next) {
    const std::vector<const FunctionDecl *> callers = calls.callers.lookup(targets[next]->getCanonicalDecl());
    targets.insert_range(llvm::ArrayRef(callers).take_front(mostSuspects));
  }
  if (calls.all.size() <= fewFunctions)
    targets.insert_range(calls.all);
  return targets;
}

} // namespace

Candidates probeSuspects(Ast &ast) {
  Candidates candidates;
  for (const FunctionDecl *function : chooseTargets(ast)) {
    const bool onDevice = ast.isMarked(function, "__device__");
    if (onDevice || function->isConstexpr())
      addProbe(ast, function, Side::Device, candidates);
    if (!onDevice || ast.isMarked(function, "__host__"))
      addProbe(ast, function, Side::Host, candidates);
  }
  return candidates;
}

} // namespace cushrink::passes
