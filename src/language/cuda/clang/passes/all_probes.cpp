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

/// Nothing if the probes would be longer than `mostBytes`.
std::optional<Candidates> probesOf(Ast &ast, const Calls &calls, const Functions &functions,
                                   std::size_t mostBytes) {
  Candidates candidates;
  // Overloads can lead to the same line.
  llvm::StringSet<> seen;
  std::size_t bytes = 0;
  for (const clang::FunctionDecl *function : functions) {
    Candidates one;
    addProbe(ast, function, sideOf(ast, calls, function), one);
    for (Candidate &probe : one)
      if (const std::string &line = probe.edits.front().text; line == "\n" || seen.insert(line).second) {
        bytes += line.size();
        candidates.push_back(std::move(probe));
      }
    if (bytes > mostBytes)
      return std::nullopt;
  }
  return candidates;
}

/// The last instance of each of the longest bodies, still with callees first.
Functions longestOf(Ast &ast, const Functions &all) {
  // Three levels of the search.
  constexpr std::size_t most = 64;
  std::map<Span, const clang::FunctionDecl *> written;
  for (const clang::FunctionDecl *function : all)
    if (const auto body = ast.blockOf(function))
      written[*body] = function;
  std::vector<std::pair<Span, const clang::FunctionDecl *>> ranked(written.begin(), written.end());
  llvm::stable_sort(ranked,
                    [&](const auto &a, const auto &b) { return ast.sizeOf(a.first) > ast.sizeOf(b.first); });
  const auto longest = llvm::make_second_range(llvm::ArrayRef(ranked).take_front(most));
  Functions kept = all;
  kept.remove_if([&](const clang::FunctionDecl *function) { return !llvm::is_contained(longest, function); });
  return kept;
}

} // namespace

Candidates probeAllFunctions(Ast &ast) {
  if (failsAtNamespaceScope(ast))
    return {};
  const Calls calls = callsIn(ast);
  // Were the failure below the suspect, the probe of its callees would have left nothing of it.
  if (isDear(ast) && !suspectsAmong(ast, calls.all).empty())
    return {};
  // A library of expression templates has tens of thousands of one-line functions with very long names.
  constexpr std::size_t mostBytes = 500'000;
  if (std::optional<Candidates> all = probesOf(ast, calls, calls.all, mostBytes))
    return std::move(*all);
  return probesOf(ast, calls, longestOf(ast, calls.all), SIZE_MAX).value_or(Candidates());
}

} // namespace cushrink::passes
