#include "graph.h"

#include <clang/AST/ASTConcept.h>
#include <clang/AST/DynamicRecursiveASTVisitor.h>
#include <clang/AST/TypeLoc.h>
#include <llvm/Support/SaveAndRestore.h>

namespace cushrink {
namespace {

using namespace clang;

/// A reference in written code belongs to the part that holds its text. One in an instantiation belongs to
/// that instantiation, but lies at its place in the template's text, where an edit cuts it for every
/// instantiation.
class ReferenceVisitor : public DynamicRecursiveASTVisitor {
public:
  ReferenceVisitor(Ast &ast, GraphBuilder &builder) : ast_(ast), builder_(builder) {
    ShouldVisitTemplateInstantiations = true;
    ShouldVisitImplicitCode = true;
    ShouldWalkTypesOfTypeLocs = false;
  }

  bool TraverseDecl(Decl *declaration) override {
    if (declaration == nullptr)
      return true;
    const bool local =
        declaration->getParentFunctionOrMethod() != nullptr || builder_.nodeOf(declaration) == noNode;
    if (local)
      return DynamicRecursiveASTVisitor::TraverseDecl(declaration);
    builder_.addHiddenUses(declaration);
    const auto *function = dyn_cast<FunctionDecl>(declaration);
    const bool generated = owner_ != noNode || isGenerated(declaration);
    if (!generated && function != nullptr && ast_.offsetOf(function->getLocation()) == noOffset)
      return true;
    const llvm::SaveAndRestore owner(owner_, generated ? builder_.nodeOf(declaration) : noNode);
    const llvm::SaveAndRestore current(function_, generated ? function : nullptr);
    const llvm::SaveAndRestore place(place_, ast_.offsetOf(declaration->getLocation()));
    return DynamicRecursiveASTVisitor::TraverseDecl(declaration);
  }

  bool TraverseConstructorInitializer(CXXCtorInitializer *initializer) override {
    const llvm::SaveAndRestore owner(owner_, function_ != nullptr ? builder_.bodyNodeOf(function_) : owner_);
    return DynamicRecursiveASTVisitor::TraverseConstructorInitializer(initializer);
  }

  bool TraverseStmt(Stmt *statement) override {
    const bool isBody =
        statement != nullptr && function_ != nullptr && isa<CompoundStmt, CXXTryStmt>(statement);
    const llvm::SaveAndRestore owner(owner_, isBody ? builder_.bodyNodeOf(function_) : owner_);
    return DynamicRecursiveASTVisitor::TraverseStmt(statement);
  }

  bool TraverseNestedNameSpecifierLoc(NestedNameSpecifierLoc qualifier) override {
    if (qualifier && qualifier.getNestedNameSpecifier().getKind() == NestedNameSpecifier::Kind::Namespace)
      refer(qualifier.getNestedNameSpecifier().getAsNamespaceAndPrefix().Namespace,
            qualifier.getLocalBeginLoc());
    return DynamicRecursiveASTVisitor::TraverseNestedNameSpecifierLoc(qualifier);
  }

  bool TraverseTemplateArgumentLoc(const TemplateArgumentLoc &argument) override {
    if (argument.getArgument().getKind() == TemplateArgument::Template)
      referToTemplate(argument.getArgument().getAsTemplate(), argument.getTemplateNameLoc());
    return DynamicRecursiveASTVisitor::TraverseTemplateArgumentLoc(argument);
  }

  bool VisitExpr(Expr *expression) override {
    if (!isa<ImplicitCastExpr, ParenExpr>(expression) && !expression->getType().isNull() &&
        !expression->isTypeDependent())
      referToType(expression->getType(), expression->getExprLoc());
    return true;
  }
  bool VisitRecoveryExpr(RecoveryExpr *broken) override {
    if (const Offset at = ast_.offsetOf(broken->getBeginLoc()); at != noOffset)
      builder_.addError(at);
    return true;
  }
  bool VisitDeclRefExpr(DeclRefExpr *use) override {
    return refer(use->getDecl(), use->getLocation()) && refer(use->getFoundDecl(), use->getLocation());
  }
  bool VisitMemberExpr(MemberExpr *use) override {
    return refer(use->getMemberDecl(), use->getMemberLoc()) &&
           refer(use->getFoundDecl().getDecl(), use->getMemberLoc());
  }
  bool VisitCXXConstructExpr(CXXConstructExpr *use) override {
    return refer(use->getConstructor(), use->getLocation());
  }
  bool VisitCXXInheritedCtorInitExpr(CXXInheritedCtorInitExpr *use) override {
    return refer(use->getConstructor(), use->getLocation());
  }
  bool VisitCXXNewExpr(CXXNewExpr *use) override { return refer(use->getOperatorNew(), use->getBeginLoc()); }
  bool VisitCXXDeleteExpr(CXXDeleteExpr *use) override {
    return refer(use->getOperatorDelete(), use->getBeginLoc());
  }
  bool VisitConceptReference(ConceptReference *use) override {
    return refer(use->getNamedConcept(), use->getConceptNameLoc()) &&
           refer(use->getFoundDecl(), use->getConceptNameLoc());
  }

  /// A name in a template must find one declaration, unless lookup waits for the arguments.
  bool VisitOverloadExpr(OverloadExpr *use) override {
    const auto *lookup = dyn_cast<UnresolvedLookupExpr>(use);
    if (use->getNumDecls() == 0 ||
        (lookup != nullptr && lookup->requiresADL() && use->getName().getAsIdentifierInfo() == nullptr))
      return true;
    // nvcc may choose among the members of a known class sooner than Clang does.
    if (const auto *member = dyn_cast<UnresolvedMemberExpr>(use);
        member != nullptr && !member->getBaseType()->isDependentType())
      for (const NamedDecl *found : use->decls())
        refer(found, use->getNameLoc(), /*calls=*/false);
    const auto isUsed = [](const NamedDecl *found) {
      const auto *generic = dyn_cast<FunctionTemplateDecl>(found->getUnderlyingDecl());
      return generic != nullptr ? llvm::any_of(generic->specializations(),
                                               [](const Decl *each) { return each->isReferenced(); })
                                : found->getUnderlyingDecl()->isReferenced();
    };
    const auto used = llvm::find_if(use->decls(), isUsed);
    const NamedDecl *kept = used != use->decls_end() ? *used : *use->decls_begin();
    // If that is the only one left and is static, nvcc wants it defined, even for a template that is not
    // used.
    return refer(kept, use->getNameLoc(), /*calls=*/isa<FunctionDecl>(kept) && !kept->isExternallyVisible());
  }

  bool VisitTagTypeLoc(TagTypeLoc type) override { return refer(type.getDecl(), type.getNameLoc()); }
  bool VisitTypedefTypeLoc(TypedefTypeLoc type) override { return refer(type.getDecl(), type.getNameLoc()); }
  bool VisitUsingTypeLoc(UsingTypeLoc type) override { return refer(type.getDecl(), type.getNameLoc()); }
  bool VisitUnresolvedUsingTypeLoc(UnresolvedUsingTypeLoc type) override {
    return refer(type.getDecl(), type.getNameLoc());
  }
  bool VisitSubstTemplateTypeParmTypeLoc(SubstTemplateTypeParmTypeLoc type) override {
    return referToType(type.getType(), type.getNameLoc());
  }
  bool VisitTemplateSpecializationTypeLoc(TemplateSpecializationTypeLoc type) override {
    return referToTemplate(type.getTypePtr()->getTemplateName(), type.getTemplateNameLoc()) &&
           referToType(type.getType(), type.getTemplateNameLoc());
  }
  bool VisitDeducedTemplateSpecializationTypeLoc(DeducedTemplateSpecializationTypeLoc type) override {
    return referToTemplate(type.getTypePtr()->getTemplateName(), type.getTemplateNameLoc());
  }
  bool VisitAutoTypeLoc(AutoTypeLoc type) override { return referToType(type.getType(), type.getNameLoc()); }

  /// `friend void f<>(T);`
  bool VisitFunctionDecl(FunctionDecl *function) override {
    if (const auto *specialised = function->getDependentSpecializationInfo())
      for (const FunctionTemplateDecl *generic : specialised->getCandidates())
        refer(generic, function->getLocation());
    return true;
  }
  bool VisitUsingDirectiveDecl(UsingDirectiveDecl *use) override {
    return refer(use->getNominatedNamespaceAsWritten(), use->getIdentLocation());
  }
  bool VisitNamespaceAliasDecl(NamespaceAliasDecl *use) override {
    return refer(use->getAliasedNamespace(), use->getTargetNameLoc());
  }
  bool VisitUsingDecl(UsingDecl *use) override {
    // The name may have come into that namespace by another using-declaration, of which no trace is kept.
    if (const NestedNameSpecifier scope = use->getQualifier();
        scope.getKind() == NestedNameSpecifier::Kind::Namespace)
      for (const NamedDecl *found :
           scope.getAsNamespaceAndPrefix().Namespace->getNamespace()->lookup(use->getDeclName()))
        if (isa<UsingShadowDecl>(found)) {
          refer(found, use->getLocation());
          break;
        }
    return use->shadow_size() == 0 ||
           refer((*use->shadow_begin())->getTargetDecl(), use->getLocation(), /*calls=*/false);
  }

private:
  bool refer(const Decl *target, SourceLocation location, bool calls = true) {
    if (target == nullptr)
      return true;
    if (const Offset offset = ast_.offsetOf(location); location.isValid())
      place_ = offset;
    const auto *function = calls ? dyn_cast<FunctionDecl>(target) : nullptr;
    const Node to = function != nullptr ? builder_.bodyNodeOf(function) : builder_.nodeOf(target);
    if (to != noNode)
      builder_.addEdge(owner_ != noNode ? owner_ : builder_.partAt(place_), to, place_);
    return true;
  }

  bool referToTemplate(TemplateName name, SourceLocation location) {
    return refer(name.getAsTemplateDecl(), location) && refer(name.getAsUsingShadowDecl(), location);
  }

  bool referToType(QualType type, SourceLocation location) {
    llvm::SmallVector<const NamedDecl *> tags;
    collectTags(type, tags);
    for (const NamedDecl *tag : tags)
      refer(tag, location);
    return true;
  }

  Ast &ast_;
  GraphBuilder &builder_;
  /// The instantiation being walked; `noNode` in written code.
  Node owner_ = noNode;
  const FunctionDecl *function_ = nullptr;
  /// Stands in for the location that implicit code lacks.
  Offset place_ = noOffset;
};

} // namespace

void addReferences(Ast &ast, GraphBuilder &builder) {
  ReferenceVisitor(ast, builder).TraverseAST(ast.context);
}

} // namespace cushrink
