#pragma once

#include "ast.h"

namespace cushrink {

/// Turns declarations into the nodes of a dependency graph, and says what each needs by its nature.
/// What each needs by its text is added by `addReferences`.
class GraphBuilder {
public:
  explicit GraphBuilder(Ast &ast);

  /// Live when the declaration must be there; `noNode` for a local one.
  Node nodeOf(const clang::Decl *declaration);
  /// Live when the function's body must be there too.
  Node bodyNodeOf(const clang::FunctionDecl *function);
  Node partAt(Offset offset) const { return graph_.partAt(offset); }

  void addEdge(Node from, Node to, Offset at = noOffset);
  /// Adds the ways in which a declaration can be needed although the AST shows no reference to it.
  void addHiddenUses(const clang::Decl *declaration);

  /// Clang did not understand the code here, and so missed what the rest of its function refers to.
  void addError(Offset at) { errors_.insert(at); }

  /// nvcc works out more than Clang does: it goes on substituting where Clang has stopped. In a large text
  /// it is cheaper to keep the little that this may need than to find out in a test.
  bool isGenerous() const;

  DependencyGraph finish();

private:
  Node newNode();
  void addParts();
  void addRule(llvm::ArrayRef<Node> premises, Node head);
  void addNeeds(const clang::Decl *declaration, Node node);
  void addClassNeeds(const clang::CXXRecordDecl *record, Node node);
  void addMemberNeeds(const clang::Decl *member);
  void addHiding(const clang::NamedDecl *member);
  void addFunctionUses(const clang::FunctionDecl *function, llvm::SmallVectorImpl<Node> &premises);
  /// Adds those of the tags that an edit can remove; the others only if there would be no premise.
  void addPremises(llvm::ArrayRef<const clang::NamedDecl *> tags, llvm::SmallVectorImpl<Node> &premises);
  /// Whether the prelude alone is enough to form the type.
  bool isAlwaysThere(const clang::NamedDecl *tag);
  void addDemands(const clang::NamedDecl *named, Node around);
  void addTraitUses(const clang::VarTemplatePartialSpecializationDecl *value);
  void addFallback(const clang::FunctionDecl *function);
  void addNameEdges();
  Node nameNode(llvm::StringMap<Node> &nodes, StringRef name);

  /// Live when live text has the name, whatever it means there; `noNode` if the prelude has it.
  Node mentionOf(StringRef name);

  Ast &ast_;
  DependencyGraph graph_;
  llvm::DenseMap<const clang::Decl *, Node> nodes_;
  llvm::DenseMap<const clang::Decl *, Node> bodyNodes_;
  llvm::DenseMap<const clang::Decl *, bool> alwaysThere_;
  llvm::StringMap<Node> mentions_;
  std::set<Offset> errors_;
  llvm::DenseSet<StringRef> wordsOfPrelude_;
};

/// Walks the whole AST, instantiations included, and adds an edge for each reference.
void addReferences(Ast &ast, GraphBuilder &builder);

} // namespace cushrink
