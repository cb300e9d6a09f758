#include "graph.h"

#include <clang/AST/DeclFriend.h>

namespace cushrink {
namespace {

using namespace clang;
using PartKind = DependencyGraph::PartKind;

PartKind kindOf(const Unit &unit, const Ast &ast) {
  if (unit.isNamespace())
    return PartKind::Namespace;
  if (unit.declarations.empty())
    return ast.textOf(unit.span).starts_with("template") ? PartKind::Active : PartKind::Inert;
  const Decl *declaration = unwrapped(unit.declarations.back());
  if (declaration->isTemplated())
    return PartKind::Inert;
  // All else is there for its sake, so it must be the first root.
  if (isa<StaticAssertDecl, VarDecl>(declaration) && declaration->getDeclContext()->isFileContext() &&
      unit.span.contains(ast.clues.suspectOffset))
    return PartKind::Kernel;
  if (const auto *function = dyn_cast<FunctionDecl>(declaration); function != nullptr && ast.bodyOf(function))
    return ast.isMarked(function, "__global__") ? PartKind::Kernel : PartKind::Active;
  const auto *variable = dyn_cast<VarDecl>(declaration);
  const bool defined = variable != nullptr &&
                       variable->isThisDeclarationADefinition() != VarDecl::DeclarationOnly &&
                       !variable->isStaticDataMember();
  return defined || isGenerated(declaration) ? PartKind::Active : PartKind::Inert;
}

/// A friend with a constraint or a default template argument cannot be only declared.
bool needsItsBody(const FunctionDecl *function) {
  const TemplateParameterList *parameters = function->getDescribedTemplateParams();
  return function->getFriendObjectKind() != Decl::FOK_None &&
         (function->getTrailingRequiresClause() ||
          (parameters != nullptr && llvm::any_of(*parameters, [](const NamedDecl *parameter) {
             const auto *type = dyn_cast<TemplateTypeParmDecl>(parameter);
             const auto *value = dyn_cast<NonTypeTemplateParmDecl>(parameter);
             return (type != nullptr && type->hasDefaultArgument()) ||
                    (value != nullptr && value->hasDefaultArgument());
           })));
}

/// Left alone, the deleted one would be chosen in its place.
bool hasDeletedOverload(const FunctionDecl *function) {
  return function->getIdentifier() != nullptr &&
         llvm::any_of(
             function->getDeclContext()->lookup(function->getDeclName()), [](const NamedDecl *other) {
               return other->getAsFunction() != nullptr && other->getAsFunction()->isDeletedAsWritten();
             });
}

/// The constructor without which a class could be no parameter or result of a constexpr function; null if it
/// needs none.
const Decl *whatMakesLiteral(QualType type) {
  const CXXRecordDecl *record = type->getAsCXXRecordDecl();
  if (record == nullptr || !record->hasDefinition())
    return nullptr;
  const auto found = llvm::find_if(record->getDefinition()->ctors(), [](const CXXConstructorDecl *each) {
    return !each->isImplicit() && !each->isCopyOrMoveConstructor() &&
           (each->isConstexpr() || each->isTrivial());
  });
  return found != record->getDefinition()->ctor_end() ? *found : nullptr;
}

/// Whether a class is another class without this member, even if nothing refers to it.
bool shapesClass(const Decl *member) {
  if (const auto *inherited = dyn_cast<NamedDecl>(member); isa<UsingDecl, UnresolvedUsingValueDecl>(member))
    return inherited->getIdentifier() == nullptr;
  const auto *record = dyn_cast<RecordDecl>(member);
  const auto *function = dyn_cast<FunctionDecl>(unwrapped(member));
  return isa<FieldDecl, CXXDestructorDecl>(member) ||
         (record != nullptr && record->isAnonymousStructOrUnion()) ||
         (function != nullptr && (function->isDeletedAsWritten() || hasDeletedOverload(function)));
}

} // namespace

GraphBuilder::GraphBuilder(Ast &ast) : ast_(ast) {
  wordsOfPrelude_.insert_range(wordsIn(ast.prelude()));
  addParts();
  for (const auto &[flaw, at] : ast.flaws)
    if (flaw == Flaw::Error)
      addError(at);
}

bool GraphBuilder::isGenerous() const {
  constexpr int largeText = 50'000;
  return ast_.tokens.size() > largeText;
}

Node GraphBuilder::newNode() {
  graph_.thresholds.push_back(1);
  return graph_.thresholds.size() - 1;
}

void GraphBuilder::addEdge(Node from, Node to, Offset at) {
  if (from == noNode || to == noNode || from == to)
    return;
  if (const auto *last = graph_.edges.empty() ? nullptr : &graph_.edges.back();
      last == nullptr || last->from != from || last->to != to || last->at != at)
    graph_.edges.push_back({from, to, at});
}

void GraphBuilder::addRule(llvm::ArrayRef<Node> premises, Node head) {
  auto distinct = llvm::to_vector(premises);
  llvm::erase(distinct, noNode);
  llvm::sort(distinct);
  distinct.erase(llvm::unique(distinct), distinct.end());
  const Node all = distinct.size() == 1 ? head : newNode();
  if (all != head && !distinct.empty())
    graph_.thresholds[all] = distinct.size();
  for (const Node premise : distinct)
    addEdge(premise, all);
  addEdge(all, head);
}

void GraphBuilder::addParts() {
  std::vector<Node> partOf;
  std::vector<Node> holderOf;
  const auto addPart = [&](Span span, Node parent, PartKind kind) {
    graph_.parts.push_back({span, parent, kind});
    addEdge(newNode(), parent);
    return static_cast<Node>(graph_.parts.size() - 1);
  };
  for (const Unit &unit : ast_.units()) {
    const Node part =
        addPart(unit.span, unit.parent >= 0 ? holderOf[unit.parent] : noNode, kindOf(unit, ast_));
    partOf.push_back(part);
    holderOf.push_back(part);
    const Decl *first = unit.declarations.empty() ? nullptr : unwrapped(unit.declarations.front());
    // A member cannot be declared again outside its class, so there the whole definition is its body.
    if (const auto *function = dyn_cast_or_null<FunctionDecl>(first);
        function != nullptr && !function->getQualifierLoc()) {
      if (const auto body = needsItsBody(function) ? std::nullopt : ast_.bodyOf(function))
        addPart(*body, part, PartKind::FunctionBody);
    } else if (const auto *record = dyn_cast_or_null<CXXRecordDecl>(first);
               record != nullptr && record->getDescribedClassTemplate() != nullptr &&
               !record->getQualifierLoc()) {
      if (const auto body = ast_.bodyOf(record))
        holderOf.back() = addPart(*body, part, PartKind::ClassBody);
    }
  }
  for (const auto &[unit, part] : llvm::zip(ast_.units(), partOf)) {
    const Node holder = graph_.parts[part].parent;
    for (const Decl *declaration : unit.declarations) {
      addEdge(part, nodeOf(declaration));
      if (unit.parent >= 0 && !ast_.units()[unit.parent].isNamespace() && shapesClass(declaration))
        addEdge(holder, part);
      // A friend matters, for access and for lookup, once both the class and the friend are there.
      if (const auto *friendship = dyn_cast<FriendDecl>(declaration)) {
        const NamedDecl *target = friendship->getFriendDecl();
        const TypeSourceInfo *type = friendship->getFriendType();
        target = target == nullptr && type != nullptr ? type->getType()->getAsTagDecl() : target;
        const bool needsName = target != nullptr && target->getIdentifier() != nullptr;
        // A qualified name declares nothing new. Inside a template, Clang does not look up what it names.
        if (target != nullptr && ast_.tokens[ast_.tokenAt(target->getLocation()) - 1] == "::") {
          addEdge(part, nodeOf(target));
          if (needsName)
            addEdge(part, nameNode(graph_.demands, target->getName()));
        }
        // One that is defined here is kept like any other function: when it is used.
        const auto *function = target != nullptr ? dyn_cast<FunctionDecl>(unwrapped(target)) : nullptr;
        if (function == nullptr || (needsName && !function->isThisDeclarationADefinition()))
          addRule({holder, needsName ? nameNode(mentions_, target->getName()) : noNode}, part);
      }
    }
    if (const auto *function = unit.declarations.empty()
                                   ? nullptr
                                   : dyn_cast<FunctionDecl>(unwrapped(unit.declarations.front()));
        function != nullptr && function->getQualifierLoc() && !function->isTemplated())
      addEdge(part, bodyNodeOf(function));
  }
}

Node GraphBuilder::nameNode(llvm::StringMap<Node> &nodes, StringRef name) {
  const auto [entry, added] = nodes.try_emplace(name, noNode);
  if (added)
    entry->second = newNode();
  return entry->second;
}

Node GraphBuilder::mentionOf(StringRef name) {
  return wordsOfPrelude_.contains(name) ? noNode : nameNode(mentions_, name);
}

Node GraphBuilder::nodeOf(const Decl *declaration) {
  if (declaration == nullptr || isa<TranslationUnitDecl, ParmVarDecl>(declaration) ||
      declaration->isTemplateParameter())
    return noNode;
  declaration = declaration->getCanonicalDecl();
  if (const auto found = nodes_.find(declaration); found != nodes_.end())
    return found->second;
  if (const DeclContext *owner = declaration->getParentFunctionOrMethod()) {
    // A local class can be used from outside, as a template argument or through `auto`.
    const bool escapes = isa<TagDecl>(declaration) || declaration->getDeclContext()->isRecord();
    return escapes && isa<FunctionDecl>(owner) ? bodyNodeOf(cast<FunctionDecl>(owner)) : noNode;
  }
  const Node node = nodes_[declaration] = newNode();
  addNeeds(declaration, node);
  return node;
}

Node GraphBuilder::bodyNodeOf(const FunctionDecl *function) {
  if (function->getParentFunctionOrMethod() != nullptr)
    return nodeOf(function);
  function = function->getCanonicalDecl();
  if (const auto found = bodyNodes_.find(function); found != bodyNodes_.end())
    return found->second;
  const Node body = bodyNodes_[function] = newNode();
  addEdge(body, nodeOf(function));
  const FunctionDecl *definition = function->getDefinition();
  if (definition != nullptr && !definition->isImplicit()) {
    const Stmt *statements = definition->isDefaulted() ? nullptr : definition->getBody();
    addEdge(body, partAt(ast_.offsetOf(statements != nullptr ? statements->getBeginLoc()
                                                             : definition->getLocation())));
  }
  return body;
}

bool GraphBuilder::isAlwaysThere(const NamedDecl *tag) {
  if (const auto known = alwaysThere_.find(tag); known != alwaysThere_.end())
    return known->second;
  llvm::SmallVector<const NamedDecl *> parts;
  if (const auto *instance = dyn_cast<ClassTemplateSpecializationDecl>(tag))
    collectTags(instance->getTemplateArgs().asArray(), parts);
  if (const auto *outer = dyn_cast<TagDecl>(tag->getDeclContext()))
    parts.push_back(outer);
  const bool always = ast_.offsetOf(tag->getLocation()) == noOffset &&
                      llvm::all_of(parts, [&](const NamedDecl *part) { return isAlwaysThere(part); });
  return alwaysThere_[tag] = always;
}

void GraphBuilder::addPremises(llvm::ArrayRef<const NamedDecl *> tags,
                               llvm::SmallVectorImpl<Node> &premises) {
  for (const NamedDecl *tag : tags)
    if (!isAlwaysThere(tag))
      premises.push_back(nodeOf(tag));
  if (llvm::all_of(premises, [](Node premise) { return premise == noNode; }))
    for (const NamedDecl *tag : tags)
      premises.push_back(nodeOf(tag));
}

void GraphBuilder::addNeeds(const Decl *declaration, Node node) {
  const auto *function = dyn_cast<FunctionDecl>(unwrapped(declaration));
  for (const Decl *each : declaration->redecls()) {
    // The first opening of a namespace is enough, and a later friend or out-of-class definition is not
    // needed.
    const auto *asFunction = dyn_cast<FunctionDecl>(unwrapped(each));
    const bool optional = isa<NamespaceDecl>(each) || each->getFriendObjectKind() != Decl::FOK_None ||
                          (asFunction != nullptr && asFunction->getQualifierLoc());
    if (each == declaration || !optional)
      addEdge(node, partAt(ast_.offsetOf(each->getLocation())));
  }
  // A namespace of the prelude has no part that would bring it to life, and with it its using-directives.
  if (const DeclContext *scope = declaration->getDeclContext();
      isa<TagDecl>(scope) ||
      (isa<NamespaceDecl>(scope) && ast_.offsetOf(declaration->getLocation()) == noOffset))
    addEdge(node, nodeOf(cast<Decl>(scope)));
  if (const auto *shadow = dyn_cast<UsingShadowDecl>(declaration))
    addEdge(node, nodeOf(shadow->getTargetDecl()));
  if (const auto *record = dyn_cast<CXXRecordDecl>(declaration))
    addClassNeeds(record, node);
  if (const auto *variable = dyn_cast<VarDecl>(declaration);
      variable != nullptr && variable->getTemplateInstantiationPattern() != nullptr)
    addEdge(node, nodeOf(variable->getTemplateInstantiationPattern()));
  if (const auto *variable = dyn_cast<VarTemplateSpecializationDecl>(declaration))
    addEdge(node, nodeOf(variable->getSpecializedTemplate()));
  if (function == nullptr || function != declaration)
    return;
  // Instantiating a body moves a function's location to the definition, away from its first declaration.
  addEdge(node, nodeOf(function->getPrimaryTemplate()));
  addEdge(node, nodeOf(function->getInstantiatedFromMemberFunction()));
  const bool deduced = function->getDeclaredReturnType()->getContainedAutoType() != nullptr;
  if (!function->isTemplated() &&
      (function->isConstexpr() || deduced || function->isDefaulted() || isa<CXXDestructorDecl>(function)))
    addEdge(node, bodyNodeOf(function));
  if (!function->isTemplated() && function->isConstexpr() && !isGenerated(function)) {
    addEdge(node, nodeOf(whatMakesLiteral(function->getReturnType())));
    for (const ParmVarDecl *parameter : function->parameters())
      addEdge(node, nodeOf(whatMakesLiteral(parameter->getType())));
  }
}

void GraphBuilder::addClassNeeds(const CXXRecordDecl *record, Node node) {
  if (const auto *instance = dyn_cast<ClassTemplateSpecializationDecl>(record)) {
    llvm::SmallVector<const NamedDecl *> tags = {instance->getSpecializedTemplate()};
    collectTags(instance->getTemplateArgs().asArray(), tags);
    for (const NamedDecl *tag : tags)
      addEdge(node, nodeOf(tag));
  }
  const CXXRecordDecl *definition = record->getDefinition();
  if (definition == nullptr || definition->isDependentContext())
    return;
  if (const CXXRecordDecl *pattern = definition->getTemplateInstantiationPattern())
    addEdge(node, partAt(ast_.offsetOf(pattern->getBraceRange().getBegin())));
  for (const Decl *member : definition->decls())
    if (shapesClass(member))
      addEdge(node, nodeOf(member));
}

void GraphBuilder::addNameEdges() {
  const Tokens &tokens = ast_.tokens;
  const auto link = [&](TokenRange range, const llvm::StringMap<Node> &nodes) {
    for (int at = range.first; at <= range.last; ++at)
      if (const auto found =
              tokens.is(at, TokenKind::Word) || tokens[at] == "<<<" ? nodes.find(tokens[at]) : nodes.end();
          found != nodes.end())
        addEdge(partAt(tokens.span(at).begin), found->second, tokens.span(at).begin);
  };
  link({0, tokens.size() - 1}, mentions_);
  for (const auto &demand : graph_.demands)
    if (const auto mention = mentions_.find(demand.first()); mention != mentions_.end())
      addEdge(demand.second, mention->second);

  // Where Clang saw nothing, or nothing that it understood, only the names are left to go by.
  std::vector<Span> unseen = ast_.hidden;
  for (const Unit &unit : ast_.units())
    if (unit.declarations.empty())
      unseen.push_back(unit.span);
  const StringRef text = tokens.text();
  for (const Offset at : errors_) {
    Span span{static_cast<Offset>(text.find_last_of(";{}", at) + 1),
              static_cast<Offset>(std::min(text.find(';', at), text.size()))};
    if (const Node part = partAt(at); part != noNode && graph_.parts[part].kind == PartKind::FunctionBody) {
      addEdge(graph_.parts[part].parent, part, at);
      span.end = graph_.parts[part].span.end;
    }
    if (unseen.empty() || !unseen.back().contains(span))
      unseen.push_back(span);
  }
  for (const Span span : unseen)
    link(tokens.within(span), graph_.demands);
}

DependencyGraph GraphBuilder::finish() {
  addReferences(ast_, *this);
  addNameEdges();
  return graph_;
}

DependencyGraph dependenciesOf(Ast &ast) { return ast.graph().finish(); }

} // namespace cushrink
