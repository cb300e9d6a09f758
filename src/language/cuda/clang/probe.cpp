#include "probe.h"

#include "graph.h"
#include "rewrite.h"

#include <clang/AST/Mangle.h>
#include <clang/Analysis/CallGraph.h>
#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Demangle/Demangle.h>

namespace cushrink {
namespace {

using namespace clang;

/// Whatever follows a pack can only be deduced.
llvm::ArrayRef<TemplateArgument> upToPack(llvm::ArrayRef<TemplateArgument> arguments) {
  const auto *pack = llvm::find_if(
      arguments, [](const TemplateArgument &each) { return each.getKind() == TemplateArgument::Pack; });
  return arguments.take_front(pack - arguments.begin() + 1);
}

/// All that the names of these are spelt with.
llvm::SetVector<const NamedDecl *> spellingOf(llvm::SmallVector<const NamedDecl *> pending) {
  llvm::SetVector<const NamedDecl *> all;
  while (!pending.empty()) {
    const NamedDecl *named = pending.pop_back_val();
    if (!all.insert(named))
      continue;
    if (const auto *instance = dyn_cast<ClassTemplateSpecializationDecl>(named)) {
      pending.push_back(instance->getSpecializedTemplate());
      collectTags(instance->getTemplateArgs().asArray(), pending);
    }
    if (const auto *outer = dyn_cast<TagDecl>(named->getDeclContext()))
      pending.push_back(outer);
  }
  return all;
}

/// A function that calls another with its own parameters.
class Probe {
public:
  Probe(Ast &ast, const FunctionDecl *function, Side side) : ast_(ast), function_(function), side_(side) {
    const TemplateArgumentList *list = function->getTemplateSpecializationArgs();
    const auto arguments = list != nullptr ? spell(ast, upToPack(list->asArray())) : std::nullopt;
    const auto *method = dyn_cast<CXXMethodDecl>(function);
    const QualType owner =
        method != nullptr ? ast.context.getCanonicalTagType(method->getParent()) : QualType();
    writable_ = !function->isMain() && (list == nullptr || arguments);
    name_ = function->getNameAsString() + (arguments ? " <" + *arguments + ">" : "");
    if (const auto *conversion = dyn_cast<CXXConversionDecl>(function))
      name_ = "operator " + checked(spell(ast, conversion->getConversionType()));
    if (isa<CXXConstructorDecl>(function))
      name_ = checked(method->getParent()->isAbstract() ? "" : spell(ast, owner));
    else if (method != nullptr && method->getRefQualifier() == RQ_RValue)
      name_ =
          formatted("(({} &&)*{}).{}", checked(spell(ast, owner)), parameter(method->getThisType()), name_);
    else if (method != nullptr && method->isImplicitObjectMemberFunction())
      name_ = parameter(method->getThisType()) + "->" + name_;
    else if (method != nullptr)
      name_ = checked(spell(ast, owner)) + "::" + name_;
    else if (function->getFriendObjectKind() == Decl::FOK_None)
      name_.insert(0, qualifierOf(function->getDeclContext()));
  }

  std::string instantiation() {
    Words types;
    for (const ParmVarDecl *each : function_->parameters())
      types.push_back(checked(spell(ast_, each->getType().getUnqualifiedType())));
    const std::string list = llvm::join(types, ", ");
    // nvcc takes no explicit instantiation from outside an unnamed namespace, nor one that does not repeat
    // each `__grid_constant__`.
    const bool byAddress = function_->isInAnonymousNamespace() ||
                           llvm::any_of(function_->parameters(), [&](const ParmVarDecl *each) {
                             return ast_.isMarked(each, "__grid_constant__");
                           });
    return !writable_ ? ""
           : byAddress
               ? formatted("\nvoid (*kernel{})({}) = {};\n", digestOf(name_).substr(0, 8), list, name_)
               : formatted("\ntemplate __global__ void {}({});\n", name_, list);
  }

  std::string caller() {
    const bool asKernel = side_ == Side::Device;
    Words arguments;
    for (const ParmVarDecl *each : function_->parameters()) {
      const QualType type = each->getType();
      const QualType value = type.getNonReferenceType();
      const CXXRecordDecl *record = value->getAsCXXRecordDecl();
      const bool binds = !type->isLValueReferenceType() || value.isConstQualified();
      // An empty object stays a constant, as it mostly was.
      if (binds && record != nullptr && record->hasDefinition() && record->isEmpty() &&
          record->hasTrivialDefaultConstructor())
        arguments.push_back(checked(spell(ast_, value.getUnqualifiedType())) + "{}");
      else
        arguments.push_back(binds && value->isScalarType()
                                ? parameter(value.getUnqualifiedType())
                                : "*" + parameter(ast_.context.getPointerType(value)));
      if (type->isRValueReferenceType() && !arguments.back().ends_with("{}"))
        arguments.back() = formatted("({})({})", spell(ast_, type), arguments.back());
    }
    std::string call = formatted("{}({})", name_, llvm::join(arguments, ", "));
    if (const auto [object, member] = StringRef(name_).split("->"); member == "operator=")
      call = formatted("*{} = {}", object, arguments.front());
    // The optimiser would drop a result that is not stored.
    if (const QualType result = function_->getReturnType().getNonReferenceType();
        asKernel && result->isScalarType())
      call = formatted("*{} = {}", parameter(ast_.context.getPointerType(result.getUnqualifiedType())), call);
    else if (isa<CXXConstructorDecl>(function_))
      call = formatted("(void){}", call);
    if (side_ == Side::Compiler)
      return writable_ ? formatted("\nconstexpr int call{0}() {{ {1} (void){2}; return 0; }\nconstexpr int "
                                   "value{0} = call{0}();\n",
                                   digestOf(call).substr(0, 8), llvm::join(parameters_, " "), call)
                       : "";
    // Named after its text, so that many can stand together and each is the same in the next parse.
    const std::string rest = formatted("({}) {{ {}; }", llvm::join(parameters_, ", "), call);
    return writable_ ? formatted("\n{}{}{}\n", asKernel ? "__global__ void launch" : "void call",
                                 digestOf(rest).substr(0, 8), rest)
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
    if (side_ != Side::Compiler)
      parameters_.push_back(checked(spell(ast_, type, name)));
    else if (type->isObjectPointerType() && !type->isVoidPointerType())
      parameters_.push_back(checked(spell(ast_, type->getPointeeType(), name + "[1]")) + "{};");
    else
      parameters_.push_back(checked(spell(ast_, type, name)) + "{};");
    return name;
  }

  Ast &ast_;
  const FunctionDecl *function_;
  Side side_;
  std::string name_;
  Words parameters_;
  bool writable_;
};

using Demangler = llvm::ItaniumPartialDemangler;

std::string partOf(const std::string &mangled, decltype(&Demangler::getFunctionName) part) {
  Demangler demangler;
  if (demangler.partialDemangle(mangled.c_str()))
    return mangled;
  const std::unique_ptr<char, decltype(&std::free)> name((demangler.*part)(nullptr, nullptr), std::free);
  return name ? name.get() : "";
}

} // namespace

Functions suspectsAmong(Ast &ast, const Functions &all) {
  Functions suspects;
  const std::string baseName = partOf(ast.clues.suspectFunction, &Demangler::getFunctionBaseName);
  const std::string fullName = "::" + partOf(ast.clues.suspectFunction, &Demangler::getFunctionName);
  ASTNameGenerator mangler(ast.context);
  std::vector<const FunctionDecl *> overloads;
  std::vector<const FunctionDecl *> alike;
  for (const FunctionDecl *function : all) {
    const auto span = ast.spanOf(function->getSourceRange());
    const bool named =
        !baseName.empty() && StringRef(function->getNameAsString()).split('<').first == baseName;
    const std::string mangled = named ? mangler.getName(function) : "";
    if (named && mangled == ast.clues.suspectFunction)
      suspects.insert(function);
    else if (named && fullName.ends_with("::" + partOf(mangled, &Demangler::getFunctionName)))
      overloads.push_back(function);
    else if (named || (span && span->contains(ast.clues.suspectOffset)))
      alike.push_back(function);
  }
  // nvcc mangles local and internal names in its own way, and puts some into a namespace. The user's types
  // come last, and are the likelier cause.
  if (suspects.empty())
    suspects.insert_range(
        llvm::reverse(llvm::ArrayRef(overloads.empty() ? alike : overloads).take_back(mostSuspects)));
  return suspects;
}

Side sideOf(Ast &ast, const Calls &calls, const FunctionDecl *function) {
  const bool deviceOnly = ast.isMarked(function, "__device__") && !ast.isMarked(function, "__host__");
  return deviceOnly || calls.onDevice.contains(function) ? Side::Device : Side::Host;
}

Calls callsIn(Ast &ast) {
  CallGraph graph;
  graph.addToCallGraph(ast.context.getTranslationUnitDecl());
  Calls calls;
  llvm::DenseSet<const CallGraphNode *> belowKernels;
  for (const CallGraphNode *node : llvm::post_order(&graph)) {
    const FunctionDecl *function = node != graph.getRoot() && node->getDecl()->getAsFunction() != nullptr
                                       ? node->getDefinition()
                                       : nullptr;
    if (function == nullptr || function->isInvalidDecl() || ast.offsetOf(function->getLocation()) == noOffset)
      continue;
    calls.all.insert(function);
    for (const CallGraphNode *callee : node->callees()) {
      calls.callers[callee->getDecl()->getCanonicalDecl()].push_back(function);
      if (callee->getDecl()->getAsFunction() != nullptr && calls.all.contains(callee->getDefinition()))
        calls.callees[function].push_back(callee->getDefinition());
    }
    if (ast.isMarked(function, "__global__"))
      for (const CallGraphNode *below : llvm::post_order_ext(node, belowKernels))
        if (below->getDecl()->getAsFunction() != nullptr)
          calls.onDevice.insert(below->getDefinition());
  }
  return calls;
}

void addProbe(Ast &ast, const FunctionDecl *function, Side side, Candidates &candidates) {
  llvm::SmallVector<const NamedDecl *> tags = {function};
  collectTags(function->getType(), tags);
  if (const TemplateArgumentList *arguments = function->getTemplateSpecializationArgs())
    collectTags(arguments->asArray(), tags);
  Candidate probe{.roots = {ast.graph().bodyNodeOf(function)}};
  std::set<Offset> hidden;
  for (const NamedDecl *named : spellingOf(tags)) {
    // A local class cannot be named outside its function.
    if (named->getParentFunctionOrMethod() != nullptr)
      return;
    probe.roots.push_back(ast.graph().nodeOf(named));
    if (named->getAccess() == AS_private || named->getAccess() == AS_protected)
      if (const Unit *unit = ast.unitOf(named->getCanonicalDecl()))
        hidden.insert(unit->span.begin);
  }
  llvm::erase(probe.roots, noNode);

  const bool isKernel = ast.isMarked(function, "__global__");
  // What is compiled whether or not it is used needs only to be kept.
  std::string line = "\n";
  if (isGenerated(function) || (!isKernel && (side == Side::Device || function->isInlined())))
    line = isKernel ? Probe(ast, function, side).instantiation() : Probe(ast, function, side).caller();
  // An earlier probe, which stands near the end, is a function like any other.
  constexpr std::size_t nearTheEnd = 20'000;
  if (line.empty() || probe.roots.empty() ||
      (line != "\n" && StringRef(ast.tokens.text()).take_back(nearTheEnd).contains(StringRef(line).trim())))
    return;
  probe.edits = {insert(ast.tokens.text().size(), line)};
  for (const Offset member : hidden)
    probe.edits.push_back(insert(member, "\npublic:\n"));
  candidates.push_back(std::move(probe));
}

} // namespace cushrink
