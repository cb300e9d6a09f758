// The ways in which a declaration can be needed although the AST shows no reference to it.

#include "graph.h"

namespace cushrink {
namespace {

using namespace clang;

enum class Special : std::uint8_t { None, DefaultConstructor, Copy, Assignment };

Special specialKindOf(const Decl *member) {
  const auto *method = dyn_cast<CXXMethodDecl>(unwrapped(member));
  const auto *constructor = dyn_cast_or_null<CXXConstructorDecl>(method);
  if (constructor != nullptr &&
      (constructor->isDefaultConstructor() || constructor->isInheritingConstructor()))
    return Special::DefaultConstructor;
  if (constructor != nullptr && constructor->isCopyOrMoveConstructor())
    return Special::Copy;
  return method != nullptr && (method->isCopyAssignmentOperator() || method->isMoveAssignmentOperator())
             ? Special::Assignment
             : Special::None;
}

std::vector<const CXXRecordDecl *> subobjectsOf(const CXXRecordDecl *record) {
  std::vector<const CXXRecordDecl *> classes;
  for (const CXXBaseSpecifier &base : record->bases())
    classes.push_back(base.getType()->getAsCXXRecordDecl());
  for (const FieldDecl *field : record->fields())
    classes.push_back(field->getType()->getBaseElementTypeUnsafe()->getAsCXXRecordDecl());
  llvm::erase_if(classes,
                 [](const CXXRecordDecl *each) { return each == nullptr || !each->hasDefinition(); });
  return classes;
}

/// A structured binding looks into these classes, and Clang marks neither them nor their members.
bool servesBindings(const DeclContext *scope) {
  const auto *record = dyn_cast<RecordDecl>(scope);
  return record != nullptr && isOneOf(record->getName(), {"tuple_size", "tuple_element"});
}

} // namespace

void GraphBuilder::addMemberNeeds(const Decl *member) {
  const auto *record = dyn_cast<CXXRecordDecl>(member->getDeclContext());
  if (record == nullptr || record->isDependentContext() || !record->hasDefinition())
    return;
  // A member's declaration is instantiated with its class, even if only another instantiation uses it. The
  // instances of a member template are not.
  const auto *function = dyn_cast<FunctionDecl>(member);
  const bool isInstance =
      isGenerated(member) && (function == nullptr || function->getPrimaryTemplate() != nullptr);
  if (record->getTemplateInstantiationPattern() != nullptr && !member->isImplicit() && !isInstance)
    if (const Node part = partAt(ast_.offsetOf(member->getCanonicalDecl()->getLocation())); part != noNode)
      addRule({nodeOf(record), part}, nodeOf(member));
  const auto *method = dyn_cast<CXXMethodDecl>(unwrapped(member));
  if (method == nullptr)
    return;
  // Clang does not see a launch's stream or shape, which is where such a conversion is made.
  if (const auto *conversion = dyn_cast<CXXConversionDecl>(method);
      conversion != nullptr &&
      containsAny(conversion->getConversionType().getCanonicalType().getAsString(), {"CUstream_st", "dim3"}))
    addRule({nodeOf(record), nameNode(graph_.demands, "<<<")}, nodeOf(member));
  if (method->hasAttr<OverrideAttr>() || method->hasAttr<FinalAttr>())
    for (const CXXMethodDecl *overridden : method->overridden_methods())
      addEdge(nodeOf(member), nodeOf(overridden));
  // Whether a defaulted member exists depends on its like in each base and field, though it calls none of
  // them until it is used. nvcc also looks for the default constructors that a constructor template will
  // call.
  Special kind = method->isUserProvided() ? Special::None : specialKindOf(member);
  if (isa<CXXConstructorDecl>(method) && method->isTemplated() && method->isDefined())
    kind = Special::DefaultConstructor;
  if (kind == Special::None)
    return;
  for (const CXXRecordDecl *subobject : subobjectsOf(record))
    for (const Decl *other : subobject->getDefinition()->decls())
      if (specialKindOf(other) == kind)
        addEdge(nodeOf(member), nodeOf(other));
}

/// A type that hides a base's value, or the reverse, makes a test of that name fail, and a lookup that fails
/// marks nothing.
void GraphBuilder::addHiding(const NamedDecl *member) {
  const auto *record = dyn_cast<CXXRecordDecl>(member->getDeclContext());
  if (record == nullptr || record->isDependentContext() || !record->hasDefinition() ||
      member->getIdentifier() == nullptr || member->isImplicit())
    return;

  record->forallBases([&](const CXXRecordDecl *base) {
    for (const NamedDecl *hidden : base->lookup(member->getDeclName()))
      if (isa<TypeDecl>(member) != isa<TypeDecl>(hidden))
        addRule({nodeOf(record), partAt(ast_.offsetOf(hidden->getLocation())), mentionOf(member->getName())},
                nodeOf(member));
    return true;
  });
}

void GraphBuilder::addFunctionUses(const FunctionDecl *function, llvm::SmallVectorImpl<Node> &premises) {
  const Node node = nodeOf(function);
  // A probe can make a root of any body, used or not.
  if (function->isDefined())
    bodyNodeOf(function);
  if (const auto *method = dyn_cast<CXXMethodDecl>(function))
    for (const CXXMethodDecl *overridden : method->overridden_methods())
      addRule({nodeOf(method->getParent()), nodeOf(overridden)}, bodyNodeOf(function));

  if (function->getTemplateSpecializationKind() == TSK_ExplicitInstantiationDefinition) {
    const Offset at = ast_.offsetOf(function->getPointOfInstantiation());
    addEdge(partAt(at), bodyNodeOf(function), at);
  }
  if (function->getIdentifier() != nullptr && function->isDefined() && function->isUsed())
    addRule({node, nameNode(graph_.demands, function->getName())}, bodyNodeOf(function));
  llvm::SmallVector<const NamedDecl *> tags;
  // Not its result, nor a member's parameters: such a type may be named nowhere but in this declaration.
  if (!isa<CXXMethodDecl>(function))
    for (const ParmVarDecl *parameter : function->parameters())
      collectTags(parameter->getType(), tags);
  if (const TemplateArgumentList *arguments = function->getTemplateSpecializationArgs())
    collectTags(arguments->asArray(), tags);
  if (function->getIdentifier() != nullptr && !isa<CXXMethodDecl>(function))
    premises.push_back(nameNode(mentions_, function->getName()));
  addPremises(tags, premises);
  if (const auto *guide = dyn_cast<CXXDeductionGuideDecl>(function);
      guide != nullptr && !guide->isImplicit()) {
    llvm::SmallVector<Node> needed(premises.begin(), premises.end());
    needed.push_back(nodeOf(guide->getDeducedTemplate()));
    addRule(needed, node);
  }
}

void GraphBuilder::addDemands(const NamedDecl *named, Node around) {
  const bool isMember = named->getDeclContext()->getRedeclContext()->isRecord();
  const Node holder = isMember ? around : noNode;
  const auto *function = dyn_cast<FunctionDecl>(named);
  if (named->getIdentifier() != nullptr && !isGenerated(named) &&
      !isa<ClassTemplateSpecializationDecl>(named))
    addRule({nameNode(graph_.demands, named->getName()), holder}, nodeOf(named));
  // An operator is used without being named.
  if (isa<FunctionDecl, FunctionTemplateDecl>(named) && named->getIdentifier() == nullptr && !isMember &&
      !isGenerated(named))
    addRule({nameNode(graph_.demands, "operator"), around}, nodeOf(named));

  SourceLocation definition;
  std::string name = named->getNameAsString();
  if (const auto *generic = dyn_cast<CXXRecordDecl>(named);
      generic != nullptr && generic->getDescribedTemplateParams() != nullptr &&
      generic->isThisDeclarationADefinition()) {
    definition = generic->getBraceRange().getBegin();
  } else if (function != nullptr && function->isTemplated() && function->doesThisDeclarationHaveABody() &&
             function->getBody() != nullptr &&
             (function->isConstexpr() || function->getReturnType()->getContainedAutoType() != nullptr)) {
    definition = function->getBody()->getBeginLoc();
    if (named->getIdentifier() == nullptr)
      name = isMember ? cast<RecordDecl>(named->getDeclContext())->getNameAsString() : "operator";
  } else {
    return;
  }
  nameNode(graph_.demands, name);
  addRule({nameNode(graph_.demands, name + "<>"), holder}, partAt(ast_.offsetOf(definition)));
}

/// Without it, a trait that only nvcc works out would quietly have another value.
void GraphBuilder::addTraitUses(const VarTemplatePartialSpecializationDecl *value) {
  llvm::SmallVector<Node> premises = {nodeOf(value->getSpecializedTemplate())};
  for (const TemplateArgument &argument : value->getTemplateArgs().asArray())
    if (argument.getKind() == TemplateArgument::Type)
      if (const auto *generic =
              argument.getAsType().getNonReferenceType()->getAs<TemplateSpecializationType>())
        premises.push_back(nodeOf(generic->getTemplateName().getAsTemplateDecl()));
  addRule(premises, nodeOf(value));
}

/// The overload that answers "no" in a test by overloading: one that is only declared, or only returns a
/// constant. nvcc goes on substituting where Clang has stopped, and so may need an answer that Clang never
/// did.
void GraphBuilder::addFallback(const FunctionDecl *function) {
  constexpr int mostBodyTokens = 5, mostOverloads = 12;
  const Node part = partAt(ast_.offsetOf(function->getLocation()));
  const std::optional<Span> body = ast_.bodyOf(function);
  if (isa<CXXConstructorDecl>(function) && function->isVariadic() && part != noNode)
    addEdge(graph_.parts[part].parent, part);
  if (function->getIdentifier() == nullptr ||
      (function->isDefined() &&
       !(body && function->isConstexpr() && ast_.tokens.within(*body).size() <= mostBodyTokens)))
    return;
  // One that takes a particular class is for that class alone; an empty one is a tag that ranks overloads.
  if (llvm::any_of(function->parameters(), [](const ParmVarDecl *parameter) {
        const CXXRecordDecl *taken = parameter->getType()->getAsCXXRecordDecl();
        return taken != nullptr && taken->hasDefinition() && !taken->isDependentContext() &&
               !taken->isEmpty();
      }))
    return;
  const auto overloads = function->getDeclContext()->getRedeclContext()->lookup(function->getDeclName());
  if (std::distance(overloads.begin(), overloads.end()) > mostOverloads ||
      llvm::none_of(overloads, llvm::IsaPred<FunctionTemplateDecl>))
    return;
  for (const NamedDecl *other : overloads)
    if (const Node from = partAt(ast_.offsetOf(other->getLocation())); from != part)
      addEdge(from, body ? partAt(body->begin) : part);
}

// Clang keeps no trace of what was looked up while it tested a constraint or a SFINAE condition, or chose a
// partial specialisation; it only marks what it found as referenced. Such a declaration stays as long as it
// could still be found: while its class, its template arguments and some mention of its name are there. That
// keeps too much, but the excess is no longer referenced in the next parse.
void GraphBuilder::addHiddenUses(const Decl *declaration) {
  const auto *named = dyn_cast<NamedDecl>(declaration);
  if (named == nullptr || isa<NamespaceDecl, UsingShadowDecl>(named) || named->isLocalExternDecl() ||
      named->getParentFunctionOrMethod() != nullptr || nodeOf(named) == noNode)
    return;
  const Node node = nodeOf(named);
  const DeclContext *scope = named->getDeclContext()->getRedeclContext();
  const Node around = nodeOf(cast<Decl>(scope));
  const bool isMember = scope->isRecord();
  addMemberNeeds(named);
  addHiding(named);
  addDemands(named, around);
  if (const auto *value = dyn_cast<VarTemplatePartialSpecializationDecl>(named);
      value != nullptr && isGenerous())
    addTraitUses(value);

  if (const auto *written = dyn_cast<FunctionDecl>(named);
      written != nullptr && !isGenerated(written) && isGenerous())
    addFallback(written);

  llvm::SmallVector<Node> premises;
  llvm::SmallVector<const NamedDecl *> tags;
  if (const auto *instance = dyn_cast<ClassTemplateSpecializationDecl>(named);
      instance != nullptr && !instance->isDependentContext()) {
    // One that Clang never completed counts too. It can be an argument of one that was completed, and nvcc
    // completes the arguments of a class when it looks for the functions that go with it.
    collectTags(instance->getTemplateArgs().asArray(), tags);
    if (!isGenerated(instance) && instance->hasDefinition() && !instance->isCompleteDefinitionRequired() &&
        !servesBindings(instance) &&
        llvm::all_of(tags, [&](const NamedDecl *tag) { return isAlwaysThere(tag); })) {
      addEdge(nameNode(graph_.demands, instance->getNameAsString() + "<>"), node);
      return;
    }
    if (!servesBindings(instance) || tags.empty())
      tags.push_back(instance->getSpecializedTemplate());
  } else if (const auto *value = dyn_cast<VarTemplateSpecializationDecl>(named);
             value != nullptr && value->isReferenced()) {
    tags.push_back(value->getSpecializedTemplate());
    collectTags(value->getTemplateArgs().asArray(), tags);
  }
  if (!tags.empty()) {
    addPremises(tags, premises);
    addRule(premises, node);
    return;
  }
  if (const auto *directive = dyn_cast<UsingDirectiveDecl>(named)) {
    const Node nominated = nodeOf(directive->getNominatedNamespace());
    addRule({around, nominated}, node);
    return;
  }
  const auto *function = dyn_cast<FunctionDecl>(named);
  if (function != nullptr && !function->isTemplated())
    addFunctionUses(function, premises);
  if (const auto *introducer = dyn_cast<UsingDecl>(named);
      introducer != nullptr && named->getIdentifier() != nullptr)
    for (const UsingShadowDecl *shadow : introducer->shadows())
      addRule({around, nodeOf(shadow->getTargetDecl()), nameNode(mentions_, named->getName())}, node);

  const bool unmarked = servesBindings(scope) ||
                        isa<TagDecl, UsingDecl, UnresolvedUsingValueDecl, EnumConstantDecl>(named) ||
                        (isa<TemplateDecl>(named) && !isa<FunctionTemplateDecl>(named));
  if (scope->isDependentContext() || (!isMember && function == nullptr) ||
      !(named->isReferenced() || unmarked))
    return;
  if (named->getIdentifier() != nullptr)
    premises.push_back(isMember ? mentionOf(named->getName()) : nameNode(mentions_, named->getName()));
  if (isMember)
    premises.push_back(around);
  addRule(premises, node);
}

} // namespace cushrink
