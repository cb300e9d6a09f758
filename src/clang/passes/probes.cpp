// Before:  __device__ int weight(int phase) { ... }  /* and a library that calls it */
// After:   __device__ int weight(int phase) { ... }  __global__ void probe(int a, int *out) { *out =
// weight(a); } Only what the function needs is kept, so the whole call chain above it goes in one test. A
// kernel template is instantiated explicitly instead.

#include "../graph.h"
#include "../rewrite.h"

#include <clang/AST/Mangle.h>
#include <clang/Analysis/CallGraph.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/Demangle/Demangle.h>

namespace cushrink::passes {
namespace {

using namespace clang;
using Functions = llvm::SetVector<const FunctionDecl *>;

/// A probe that fails is a cheap test, since little is left; these bound how many there are.
constexpr std::size_t mostSuspects = 24;
constexpr std::size_t mostWithCallers = 48;
constexpr std::size_t mostInAll = 96;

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
  CallGraph graph;
  graph.addToCallGraph(ast.context.getTranslationUnitDecl());
  Functions all;
  llvm::DenseMap<const Decl *, std::vector<const FunctionDecl *>> callers;
  for (const CallGraphNode *node : graph.getRoot()->callees()) {
    const FunctionDecl *function =
        node->getDecl()->getAsFunction() != nullptr ? node->getDefinition() : nullptr;
    if (function == nullptr || function->isInvalidDecl() || ast.offsetOf(function->getLocation()) == noOffset)
      continue;
    all.insert(function);
    for (const CallGraphNode *callee : node->callees())
      callers[callee->getDecl()->getCanonicalDecl()].push_back(function);
  }
  Functions targets = findSuspects(ast, all);
  for (std::size_t next = 0; next < targets.size() && targets.size() < mostWithCallers; ++next)
    targets.insert_range(llvm::ArrayRef(callers[targets[next]->getCanonicalDecl()]).take_front(mostSuspects));
  for (const FunctionDecl *function : llvm::reverse(all))
    if (targets.size() < mostInAll && ast.isMarked(function, "__global__"))
      targets.insert(function);
  if (all.size() <= mostInAll)
    targets.insert_range(all);
  return targets;
}

/// A function that calls another with its own parameters.
class Probe {
public:
  Probe(Ast &ast, const FunctionDecl *function) : ast_(ast), function_(function) {
    const TemplateArgumentList *list = function->getTemplateSpecializationArgs();
    const auto arguments = list != nullptr ? spell(ast, list->asArray()) : std::nullopt;
    const auto *method = dyn_cast<CXXMethodDecl>(function);
    const QualType owner =
        method != nullptr ? ast.context.getCanonicalTagType(method->getParent()) : QualType();
    writable_ = !function->isMain() && (list == nullptr || arguments);
    name_ = function->getNameAsString() + (arguments ? "<" + *arguments + ">" : "");
    if (isa<CXXConstructorDecl>(function))
      name_ = checked(spell(ast, owner));
    else if (method != nullptr && !method->isStatic())
      name_ = parameter(ast.context.getPointerType(owner)) + "->" + name_;
    else if (method != nullptr)
      name_ = checked(spell(ast, owner)) + "::" + name_;
    else if (function->getFriendObjectKind() == Decl::FOK_None)
      name_.insert(0, qualifierOf(function->getDeclContext()));
  }

  std::string instantiation() {
    Words types;
    for (const ParmVarDecl *each : function_->parameters())
      types.push_back(checked(spell(ast_, each->getType().getUnqualifiedType())));
    return writable_ ? formatted("\ntemplate __global__ void {}({});\n", name_, llvm::join(types, ", ")) : "";
  }

  std::string caller(bool asKernel) {
    Words arguments;
    for (const ParmVarDecl *each : function_->parameters()) {
      const QualType type = each->getType();
      const QualType value = type.getNonReferenceType();
      const bool byValue = value->isScalarType() && (!type->isReferenceType() || value.isConstQualified());
      arguments.push_back(byValue ? parameter(value.getUnqualifiedType())
                                  : "*" + parameter(ast_.context.getPointerType(value)));
      if (type->isRValueReferenceType())
        arguments.back() = formatted("({})({})", spell(ast_, type), arguments.back());
    }
    std::string call = formatted("{}({})", name_, llvm::join(arguments, ", "));
    // The optimiser would drop a result that is not stored.
    if (const QualType result = function_->getReturnType().getNonReferenceType();
        asKernel && result->isScalarType())
      call = formatted("*{} = {}", parameter(ast_.context.getPointerType(result.getUnqualifiedType())), call);
    else if (isa<CXXConstructorDecl>(function_))
      call.insert(name_.size(), arguments.empty() ? "" : " " + freshName(ast_, "made", 0));
    return writable_ ? formatted("\n{}void {}({}) {{ {}; }\n", asKernel ? "__global__ " : "",
                                 freshName(ast_, "probe", 0), llvm::join(parameters_, ", "), call)
                     : "";
  }

private:
  static std::string qualifierOf(const DeclContext *scope) {
    if (scope->isTranslationUnit())
      return "";
    const auto *space = dyn_cast<NamespaceDecl>(scope);
    const bool written = space != nullptr && !space->isAnonymousNamespace() && !space->isInline();
    return qualifierOf(scope->getParent()) + (written ? space->getNameAsString() + "::" : "");
  }
  std::string checked(std::string spelling) {
    writable_ = writable_ && !spelling.empty();
    return spelling;
  }
  std::string parameter(QualType type) {
    const std::string name = formatted("in{}_", parameters_.size());
    parameters_.push_back(checked(spell(ast_, type, name)));
    return name;
  }

  Ast &ast_;
  const FunctionDecl *function_;
  std::string name_;
  Words parameters_;
  bool writable_;
};

} // namespace

Candidates probeFunctions(Ast &ast) {
  Candidates candidates;
  for (const FunctionDecl *function : chooseTargets(ast)) {
    std::vector<Node> roots = {ast.graph().bodyNodeOf(function)};
    llvm::SmallVector<const NamedDecl *> tags;
    collectTags(function->getType(), tags);
    if (const TemplateArgumentList *arguments = function->getTemplateSpecializationArgs())
      collectTags(arguments->asArray(), tags);
    for (const NamedDecl *tag : tags)
      roots.push_back(ast.graph().nodeOf(tag));
    llvm::erase(roots, noNode);
    const auto add = [&](const std::string &text) {
      if (!text.empty() && !roots.empty())
        candidates.push_back({{insert(ast.tokens.text().size(), text)}, roots});
    };
    const bool onDevice = ast.isMarked(function, "__device__");
    if (ast.isMarked(function, "__global__")) {
      add(isGenerated(function) ? Probe(ast, function).instantiation() : "\n");
      continue;
    }
    if (onDevice || function->isConstexpr())
      add(Probe(ast, function).caller(/*asKernel=*/true));
    if (!onDevice || ast.isMarked(function, "__host__"))
      add(isGenerated(function) ? Probe(ast, function).caller(/*asKernel=*/false) : "\n");
  }
  return candidates;
}

} // namespace cushrink::passes
