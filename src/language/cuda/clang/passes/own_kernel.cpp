// Before:  __device__ int operator()(Tuple t) { return least(-get<0>(t).debt, 0); }    and a library's kernel
// After:   __device__ int in, out;  __global__ void k() { out = least(-in, 0); }     and a `main` that
// launches it For wrong code: a function's arithmetic leaves the library that feeds it, in one test. The
// first edit is the change. The others make the old text note each value that the new variables are to start
// with.

#include "../rewrite.h"

namespace cushrink::passes {
namespace {

using namespace clang;

/// A local number, or an array of them, which can move with the code.
bool isOwnVariable(const Decl *declaration) {
  const auto *variable = dyn_cast<VarDecl>(declaration);
  const Type *type = variable != nullptr ? variable->getType()->getBaseElementTypeUnsafe() : nullptr;
  return variable != nullptr && variable->isLocalVarDecl() &&
         (type->isArithmeticType() || type->isTemplateTypeParmType());
}

/// Whether the site itself names something that only the function's callers can give.
bool comesFromCaller(const Site &site) {
  if (const auto *name = dyn_cast<DeclRefExpr>(site.node)) {
    const auto *variable = dyn_cast<VarDecl>(name->getDecl());
    return variable != nullptr && variable->isLocalVarDeclOrParm() && !isOwnVariable(variable);
  }
  if (const auto *declares = dyn_cast<DeclStmt>(site.node))
    return llvm::any_of(declares->decls(),
                        [](const Decl *each) { return isa<VarDecl>(each) && !isOwnVariable(each); });
  const auto *member = dyn_cast<MemberExpr>(site.node);
  return isa<CXXThisExpr>(site.node) || (member != nullptr && member->isImplicitAccess());
}

class Hoister {
public:
  Hoister(Ast &ast, Span body) : ast_(ast), index_(ast.index()), body_(body) {}

  /// The nearest number around the site becomes a variable. Without one its statement goes.
  void cutOff(const Site *site) {
    for (; !index_.standsInBlock(*site) && site->parent >= 0; site = &index_.sites[site->parent])
      if (const std::string type = numberAt(*site); !type.empty())
        return replace(*site, type);
    const bool isResult = isa<ReturnStmt>(site->node);
    inside_.impose({wholeStatement(ast_, *site), isResult ? "return;" : ";"});
  }

  void storeResult(const Site &statement, const Site &value) {
    const std::string type = numberAt(value);
    const Span whole = wholeStatement(ast_, statement);
    if (type.empty())
      return inside_.impose({whole, "return;"});
    inside_.impose({{whole.begin, value.span.begin}, formatted("{{ {} = ", variableFor("return", type))});
    inside_.impose({{value.span.end, whole.end}, "; return; }"});
  }

  /// Empty if nothing has been cut off.
  Edits editsFor(Span main, Offset before, const Edits &arguments) {
    if (notes_.empty())
      return {};
    for (const Edit &argument : arguments)
      inside_.impose(argument);
    const std::string kernel = freshName(ast_, "alone", 0);
    Edits inside;
    llvm::append_range(inside, llvm::make_second_range(inside_.edits()));
    Edits edits = {{main, formatted("{0}__global__ void {1}() {2}\nint main() {{ {1}<<<1, 1>>>(); }",
                                    declarations_, kernel, textWith(ast_, body_, inside))},
                   insert(before, declarations_)};
    llvm::append_range(edits, notes_);
    return edits;
  }

private:
  std::string numberAt(const Site &site) const {
    const QualType type = isa<Expr>(site.node) ? typeAt(ast_, site) : QualType();
    return !type.isNull() && type->isArithmeticType() && !type->isEnumeralType()
               ? spell(ast_, type.getUnqualifiedType())
               : "";
  }

  /// The same text is taken to have the same value.
  std::string variableFor(StringRef text, const std::string &type) {
    const auto [found, isNew] = variables_.try_emplace(text, freshName(ast_, "out", variables_.size()));
    if (isNew)
      declarations_ += formatted("__device__ {} {};\n", type, found->second);
    return found->second;
  }

  void replace(const Site &site, const std::string &type) {
    if (inside_.covers(site.span))
      return;
    const std::string name = variableFor(ast_.textOf(site.span), type);
    inside_.impose({site.span, name});
    if (isWrittenTo(index_, site))
      return;
    llvm::erase_if(notes_, [&](const Edit &note) { return site.span.contains(note.span); });
    notes_.push_back({site.span, formatted("({} = {})", name, ast_.textOf(site.span))});
  }

  Ast &ast_;
  const Index &index_;
  Span body_;
  EditSet inside_;
  Edits notes_;
  std::map<StringRef, std::string> variables_;
  std::string declarations_;
};

Edits hoisted(Ast &ast, const FunctionDecl *function, Span main) {
  const Index &index = ast.index();
  const auto body = ast.blockOf(function);
  const Unit *unit = body ? ast.outermostUnitAt(body->begin) : nullptr;
  const llvm::ArrayRef<const Decl *> instances = index.instancesOf(function);
  Edits arguments;
  if (unit == nullptr || instances.empty() ||
      !bindTemplateArguments(ast, cast<FunctionDecl>(instances.front()), *body, arguments))
    return {};
  Hoister hoister(ast, *body);
  for (const Site &site : index.sites) {
    if (site.function != function || !body->contains(site.span))
      continue;
    if (isa_and_nonnull<ReturnStmt>(index.parentOf(site)))
      hoister.storeResult(index.sites[site.parent], site);
    if (comesFromCaller(site))
      hoister.cutOff(&site);
  }
  return hoister.editsFor(main, unit->span.begin, arguments);
}

} // namespace

Candidates giveOwnKernel(Ast &ast) {
  // The user's functions stand after the libraries', and each takes a run to find its values.
  constexpr std::size_t mostFunctions = 4;
  const std::vector<const FunctionDecl *> &functions = ast.index().functions;
  const auto main =
      llvm::find_if(functions, [](const FunctionDecl *each) { return each->isMain() && each->hasBody(); });
  const Unit *unit = main != functions.end() ? ast.unitOf(*main) : nullptr;
  Candidates candidates;
  for (const FunctionDecl *function : llvm::reverse(functions)) {
    if (unit == nullptr || candidates.size() == mostFunctions)
      break;
    if (function->doesThisDeclarationHaveABody() && function->getBody() != nullptr &&
        !isa<CXXConstructorDecl>(function) &&
        (ast.isMarked(function, "__device__") || ast.isMarked(function, "__global__")))
      if (Edits edits = hoisted(ast, function, unit->span); !edits.empty())
        candidates.push_back({std::move(edits)});
  }
  return candidates;
}

} // namespace cushrink::passes
