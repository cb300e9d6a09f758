#pragma once

#include "ast.h"
#include "cushrink/syntax/dependencies.h"

#include <llvm/ADT/SetVector.h>

namespace cushrink {

/// A probe is one line at the end of the text that makes the compiler work on one function, together with the
/// roots that this needs.

using Functions = llvm::SetVector<const clang::FunctionDecl *>;

struct Calls {
  /// The functions of the editable text that have a body and are no templates, each after those it calls.
  Functions all;
  llvm::DenseMap<const clang::Decl *, std::vector<const clang::FunctionDecl *>> callers;
  llvm::DenseMap<const clang::FunctionDecl *, std::vector<const clang::FunctionDecl *>> callees;
  /// Those that a kernel leads to.
  llvm::DenseSet<const clang::FunctionDecl *> onDevice;
};
Calls callsIn(Ast &ast);

/// A probe that fails is a cheap test, since little is left; this bounds how many there are.
constexpr std::size_t mostSuspects = 24;
/// The functions that the compiler may have been working on when it failed.
Functions suspectsAmong(Ast &ast, const Functions &all);
inline bool isDear(const Ast &ast) { return std::cmp_greater(ast.tokens.size(), dearTokens); }

enum class Side : std::uint8_t { Host, Device, Compiler };
/// The side that runs it.
Side sideOf(Ast &ast, const Calls &calls, const clang::FunctionDecl *function);
/// Adds a probe that calls the function from that side; a kernel is instantiated instead. On the compiler's
/// side the call is a constant expression, whose arguments are all zero. Adds nothing if a type that it needs
/// has no name.
void addProbe(Ast &ast, const clang::FunctionDecl *function, Side side, Candidates &candidates);

} // namespace cushrink
