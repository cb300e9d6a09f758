#pragma once

#include "cushrink/language/cuda/analysis.h"

#include <clang/AST/AST.h>
#include <clang/Basic/SourceManager.h>

namespace cushrink {

/// A declaration at namespace or class scope with all its text: attributes before it, semicolon after it.
struct Unit {
  Span span;
  /// For a namespace or a class: what lies between its braces.
  Span inside;
  int parent = -1;
  /// Several where they share text, as in `struct {} a, b;`. None where Clang keeps no node, as for an
  /// explicit instantiation of a function or for what it could not parse.
  llvm::SmallVector<const clang::Decl *, 1> declarations;

  bool isNamespace() const;
};

struct Index;
class GraphBuilder;

/// A parsed text. All offsets are those of the editable text; what lies in the prelude has none.
class Ast {
public:
  Ast(clang::ASTContext &context, const Tokens &tokens, Offset base, Clues clues, std::vector<Span> hidden,
      std::vector<std::pair<Flaw, Offset>> flaws);
  ~Ast();

  clang::ASTContext &context;
  const Tokens &tokens;
  const Clues clues;
  /// Code that was blanked for Clang.
  const std::vector<Span> hidden;
  const std::vector<std::pair<Flaw, Offset>> flaws;

  Offset offsetOf(clang::SourceLocation location) const;
  /// -1 outside the editable text.
  int tokenAt(clang::SourceLocation location) const;
  std::optional<Span> spanOf(clang::SourceRange range) const;
  StringRef prelude() const;
  StringRef textOf(Span span) const { return tokens.textOf(span); }
  int sizeOf(Span span) const { return tokens.within(span).size(); }

  /// In order, outer ones first.
  const std::vector<Unit> &units();
  /// The innermost unit around an offset; null if there is none.
  const Unit *unitAt(Offset offset);
  const Unit *unitOf(const clang::Decl *declaration) { return unitAt(offsetOf(declaration->getLocation())); }
  /// The unit at namespace scope around an offset.
  const Unit *outermostUnitAt(Offset offset);

  /// From the constructor's initialisers, if any, to the closing brace.
  std::optional<Span> bodyOf(const clang::FunctionDecl *function) const;
  /// From the base classes, if any, to the closing brace and the attributes after it.
  std::optional<Span> bodyOf(const clang::CXXRecordDecl *record) const;
  /// The braces of its definition, wherever that is, and what is between them.
  std::optional<Span> blockOf(const clang::FunctionDecl *function) const;
  /// Whether a CUDA keyword, which Clang does not see, stands on the declaration.
  bool isMarked(const clang::Decl *declaration, StringRef keyword) const;

  const Index &index();
  GraphBuilder &graph();

private:
  Offset base_;
  std::optional<std::vector<Unit>> units_;
  std::unique_ptr<Index> index_;
  std::unique_ptr<GraphBuilder> graph_;
};

std::vector<Unit> outline(const Ast &ast);

/// The function, class or variable inside a template or a friend declaration; else the declaration itself.
const clang::Decl *unwrapped(const clang::Decl *declaration);

/// Whether the compiler made the declaration, from a template or by itself, as against the user writing it.
bool isGenerated(const clang::Decl *declaration);

/// The classes and enumerations that a type or a template argument is built from.
void collectTags(clang::QualType type, llvm::SmallVectorImpl<const clang::NamedDecl *> &found);
void collectTags(llvm::ArrayRef<clang::TemplateArgument> arguments,
                 llvm::SmallVectorImpl<const clang::NamedDecl *> &found);

} // namespace cushrink
