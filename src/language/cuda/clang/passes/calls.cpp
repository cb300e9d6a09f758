// Before:  int twice(int a) { log(); return a + a; }    x = twice(n);
// After:   log(); x = (n + n);
// Every call is replaced by the body, and the function goes.

#include "../rewrite.h"
#include "../templates.h"

namespace cushrink::passes {
namespace {

using namespace clang;

constexpr std::size_t mostCalls = 6;

/// The function's body as it must read at one call.
class Inlining {
public:
  Inlining(Ast &ast, const FunctionDecl *function, const Call &call, Span body)
      : ast_(ast), call_(call), body_(body) {
    bindParameters(function);
    if (const TemplateArgumentList *arguments = call.callee->getTemplateSpecializationArgs())
      bindTemplateParameters(function->getDescribedTemplateParams(), arguments->asArray());
    if (const auto *method = dyn_cast<CXXMethodDecl>(function);
        method != nullptr && isa<CXXMethodDecl>(call.callee))
      bindMembers(method->getParent(), cast<CXXMethodDecl>(call.callee)->getParent());
  }

  std::string textOf(Span span) const { return textWith(ast_, span, edits_); }
  /// Declarations for the parameters that the body changes.
  const std::string &locals() const { return locals_; }

private:
  void bind(StringRef name, const std::string &text) {
    for (const int mention : name.empty() ? std::vector<int>() : mentionsOf(ast_, name, body_))
      if (ast_.tokens[mention - 1] != "::" && bound_.insert(mention).second)
        edits_.push_back({ast_.tokens.span(mention), text});
  }

  void bindParameters(const FunctionDecl *function) {
    for (const auto [position, parameter] : llvm::enumerate(function->parameters())) {
      const auto fallback = ast_.spanOf(parameter->getDefaultArgRange());
      const Span argument =
          position < call_.arguments.size() ? call_.arguments[position] : fallback.value_or(Span());
      const bool changed = !parameter->getType()->isReferenceType() &&
                           llvm::any_of(ast_.index().usesOf(parameter), [&](const Use &use) {
                             return isOneOf(ast_.tokens[ast_.tokens.indexAt(use.whole.end)],
                                            {"=", "+=", "-=", "*=", "^=", "|=", "++", "--"});
                           });
      const std::string local = changed ? freshName(ast_, parameter->getName(), call_.span.begin) : "";
      if (changed)
        locals_ += formatted("auto {} = {}; ", local, ast_.textOf(argument));
      bind(parameter->getName(), changed ? local : asOperand(ast_.textOf(argument)));
    }
  }

  void bindTemplateParameters(const TemplateParameterList *parameters,
                              llvm::ArrayRef<TemplateArgument> arguments) {
    if (parameters != nullptr)
      for (const auto [parameter, argument] : llvm::zip(*parameters, arguments))
        bind(parameter->getName(), spell(ast_, argument).value_or("auto"));
  }

  void bindMembers(const CXXRecordDecl *written, const CXXRecordDecl *instance) {
    if (const auto *generic = dyn_cast<ClassTemplateSpecializationDecl>(instance))
      bindTemplateParameters(templateParametersOf(written),
                             generic->getTemplateInstantiationArgs().asArray());
    const auto span = call_.object != nullptr ? ast_.spanOf(call_.object->getSourceRange()) : std::nullopt;
    const bool pointer = span && call_.object->getType()->isPointerType();
    const std::string object = span ? asOperand(ast_.textOf(*span)) : "";
    const std::string scope = spell(ast_, ast_.context.getCanonicalTagType(instance));
    if (span)
      bind("this", pointer ? object : "(&" + object + ")");
    for (const Decl *member : written->decls()) {
      const auto *named = dyn_cast<NamedDecl>(member);
      if (named == nullptr || named->getIdentifier() == nullptr || named->isImplicit())
        continue;
      if (!named->isCXXInstanceMember() && !scope.empty())
        bind(named->getName(), scope + "::" + named->getNameAsString());
      else if (span)
        bind(named->getName(), object + (pointer ? "->" : ".") + named->getNameAsString());
    }
  }

  Ast &ast_;
  const Call &call_;
  Span body_;
  Edits edits_;
  std::set<int> bound_;
  std::string locals_;
};

bool inlineAt(Ast &ast, const FunctionDecl *function, const Call &call, Edits &edits) {
  const auto *block = dyn_cast<CompoundStmt>(function->getBody());
  const auto body = ast.blockOf(function);
  if (block == nullptr || !body || body->contains(call.span))
    return false;
  const auto *last = block->body_empty() ? nullptr : dyn_cast<ReturnStmt>(block->body_back());
  const auto result = last != nullptr && last->getRetValue() != nullptr
                          ? ast.spanOf(last->getRetValue()->getSourceRange())
                          : std::nullopt;
  const Span statements{body->begin + 1,
                        last != nullptr ? ast.offsetOf(last->getReturnLoc()) : body->end - 1};
  const Inlining inlining(ast, function, call, *body);
  const std::string before = inlining.locals() + StringRef(inlining.textOf(statements)).trim().str();
  const Site *statement = ast.index().statementAround(call.span.begin);
  const std::string value = result ? asOperand(inlining.textOf(*result)) : "";
  if (before.empty()) {
    edits.push_back({call.span, value, EditKind::Plain, result.value_or(*body).begin});
  } else if (!result) {
    edits.push_back({call.span, "{" + before + "}", EditKind::Plain, statements.begin});
    if (const int semicolon = ast.tokens.indexAt(call.span.end); ast.tokens[semicolon] == ";")
      edits.push_back(erase(ast.tokens.span(semicolon)));
  } else if (statement != nullptr) {
    const Offset above = wholeStatement(ast, *statement).begin;
    edits.push_back({call.span, value, EditKind::Plain, result->begin});
    edits.push_back({{above, above}, before + "\n", EditKind::Plain, statements.begin});
  }
  return before.empty() || !result || statement != nullptr;
}

} // namespace

Candidates inlineCalls(Ast &ast) {
  Candidates candidates;
  for (const FunctionDecl *function : ast.index().functions) {
    const llvm::ArrayRef<Call> calls = ast.index().callsOf(function);
    if (!ast.bodyOf(function) || calls.empty() || calls.size() > mostCalls ||
        isa<CXXConstructorDecl, CXXDestructorDecl>(function) || ast.isMarked(function, "__global__"))
      continue;
    Edits edits = eraseCopiedDeclarations(ast, function);
    if (!edits.empty() &&
        llvm::all_of(calls, [&](const Call &call) { return inlineAt(ast, function, call, edits); }))
      candidates.push_back({edits});
  }
  return candidates;
}

} // namespace cushrink::passes
