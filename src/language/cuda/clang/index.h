#pragma once

#include "ast.h"

#include <clang/AST/TypeLoc.h>

#include <map>

namespace cushrink {

/// A statement or expression as written.
struct Site {
  const clang::Stmt *node;
  Span span;
  /// The index of the site around it; -1 if there is none.
  int parent;
  /// Null outside a function.
  const clang::FunctionDecl *function;
};

struct TypeSite {
  clang::TypeLoc type;
  Span span;
};

/// One place where a declaration is named.
struct Use {
  Offset name;
  /// With its qualifier and template arguments, and for a member its object.
  Span whole;
  const clang::Expr *expression;
};

/// A call or a construction.
struct Call {
  const clang::Expr *expression;
  /// The instantiation that is called.
  const clang::FunctionDecl *callee;
  Span span;
  /// The object of a member call; null if there is none or it is not written.
  const clang::Expr *object;
  /// The arguments that are written.
  std::vector<Span> arguments;
};

/// What the passes look things up in. An instantiation lies at the same offsets as its template, so that each
/// piece of a template's text leads to everything that it has come to mean.
struct Index {
  explicit Index(Ast &ast);

  /// The written declarations, local ones included, and the written code; outer before inner.
  std::vector<const clang::Decl *> declarations;
  std::vector<const clang::FunctionDecl *> functions;
  std::vector<Site> sites;
  std::vector<TypeSite> types;

  /// A declaration stands for its template and all the instantiations of that.
  llvm::ArrayRef<Use> usesOf(const clang::Decl *declaration) const;
  llvm::ArrayRef<Call> callsOf(const clang::FunctionDecl *function) const;
  llvm::ArrayRef<const clang::Decl *> instancesOf(const clang::Decl *declaration) const;
  /// The expressions, or types, that a piece of text stands for and that depend on no template parameter.
  llvm::ArrayRef<const clang::Expr *> expressionsAt(Span span) const;
  llvm::ArrayRef<clang::QualType> typesAt(Span span) const;

  /// The tokens that are this word, in order.
  llvm::ArrayRef<int> tokensSpelling(StringRef word) const;

  /// The innermost site around an offset; null if there is none.
  const Site *siteAround(Offset offset) const;
  /// The innermost statement around an offset that stands directly in a block; null if there is none.
  const Site *statementAround(Offset offset) const;
  bool standsInBlock(const Site &site) const;
  const clang::Stmt *parentOf(const Site &site) const {
    return site.parent < 0 ? nullptr : sites[site.parent].node;
  }

  /// Where the first declaration of the entity, or of its template, is named; `noOffset` in the prelude.
  Offset keyOf(const clang::Decl *declaration) const;

private:
  friend class Indexer;
  Ast &ast_;
  std::map<Offset, std::vector<Use>> uses_;
  std::map<Offset, std::vector<Call>> calls_;
  std::map<Offset, std::vector<const clang::Decl *>> instances_;
  std::map<Span, std::vector<const clang::Expr *>> expressions_;
  std::map<Span, std::vector<clang::QualType>> resolvedTypes_;
  std::map<StringRef, std::vector<int>> words_;
  /// For each token, the innermost site around it.
  std::vector<int> siteOfToken_;
};

} // namespace cushrink
