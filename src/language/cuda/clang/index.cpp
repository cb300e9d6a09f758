#include "index.h"

#include <clang/AST/DynamicRecursiveASTVisitor.h>
#include <llvm/Support/SaveAndRestore.h>

namespace cushrink {

using namespace clang;

namespace {

template <class Key, class Value>
llvm::ArrayRef<Value> lookUp(const std::map<Key, std::vector<Value>> &map, Key key) {
  const auto found = map.find(key);
  return found == map.end() ? llvm::ArrayRef<Value>() : llvm::ArrayRef(found->second);
}

} // namespace

class Indexer : public DynamicRecursiveASTVisitor {
public:
  Indexer(Ast &ast, Index &index) : ast_(ast), index_(index) {
    ShouldVisitTemplateInstantiations = true;
    ShouldWalkTypesOfTypeLocs = false;
  }

  bool TraverseDecl(Decl *declaration) override {
    if (declaration == nullptr || declaration->isImplicit())
      return declaration == nullptr || DynamicRecursiveASTVisitor::TraverseDecl(declaration);
    const bool editable = ast_.offsetOf(declaration->getLocation()) != noOffset;
    if (!editable && !isa<TranslationUnitDecl, NamespaceDecl, LinkageSpecDecl, TemplateDecl>(declaration))
      return true;
    const auto *function = dyn_cast<FunctionDecl>(declaration);
    const llvm::SaveAndRestore generated(generated_, generated_ || isGenerated(declaration));
    const llvm::SaveAndRestore current(function_, function != nullptr ? function : function_);
    if (editable && !generated_) {
      index_.declarations.push_back(declaration);
      if (function != nullptr)
        index_.functions.push_back(function);
    }
    if (editable && !declaration->isTemplated() && !declaration->isTemplateParameter())
      index_.instances_[index_.keyOf(declaration)].push_back(declaration);
    return DynamicRecursiveASTVisitor::TraverseDecl(declaration);
  }

  bool TraverseLambdaExpr(LambdaExpr *lambda) override {
    const llvm::SaveAndRestore<const FunctionDecl *> current(function_, lambda->getCallOperator());
    DynamicRecursiveASTVisitor::TraverseLambdaExpr(lambda);
    if (const FunctionTemplateDecl *generic = lambda->getDependentCallOperator())
      for (FunctionDecl *instance : generic->specializations())
        TraverseDecl(instance);
    return true;
  }

  bool TraverseStmt(Stmt *statement) override {
    const auto span = statement != nullptr ? ast_.spanOf(statement->getSourceRange()) : std::nullopt;
    const auto *expression = dyn_cast_or_null<Expr>(statement);
    if (span && expression != nullptr && !expression->isInstantiationDependent() &&
        !expression->containsErrors() &&
        (expression->IgnoreImplicit() == expression || isa<SubstNonTypeTemplateParmExpr>(expression)))
      index_.expressions_[*span].push_back(expression);
    // Implicit conversions and temporaries have the text of what they wrap, and the one site serves for both.
    const bool wrapper =
        expression != nullptr &&
        (expression->IgnoreUnlessSpelledInSource() != expression && !isa<ParenExpr>(expression) &&
         ast_.spanOf(expression->IgnoreUnlessSpelledInSource()->getSourceRange()) == span);
    const auto *self = dyn_cast_or_null<CXXThisExpr>(statement);
    const bool written = span && !generated_ && !wrapper && !(self != nullptr && self->isImplicit());
    const int outer = parent_;
    const llvm::SaveAndRestore parent(parent_, written ? static_cast<int>(index_.sites.size()) : parent_);
    if (written) {
      index_.sites.push_back({statement, *span, outer, function_});
      if (expression == nullptr || isa_and_nonnull<CompoundStmt>(index_.parentOf(index_.sites.back()))) {
        const TokenRange range = ast_.tokens.within(*span);
        std::fill_n(index_.siteOfToken_.begin() + range.first, range.size(), parent_);
      }
    }
    return DynamicRecursiveASTVisitor::TraverseStmt(statement);
  }

  bool VisitTypeLoc(TypeLoc type) override {
    const auto span = ast_.spanOf(type.getSourceRange());
    if (!span)
      return true;
    if (!generated_)
      index_.types.push_back({type, *span});
    if (!type.getType()->isInstantiationDependentType() && !type.getType()->isUndeducedType())
      index_.resolvedTypes_[*span].push_back(type.getType());
    return true;
  }

  bool VisitTypedefTypeLoc(TypedefTypeLoc type) override {
    return use(type.getDecl(), type.getNameLoc(), type.getSourceRange());
  }
  bool VisitTagTypeLoc(TagTypeLoc type) override {
    return use(type.getDecl(), type.getNameLoc(), type.getSourceRange());
  }
  bool VisitTemplateSpecializationTypeLoc(TemplateSpecializationTypeLoc type) override {
    return use(type.getTypePtr()->getTemplateName().getAsTemplateDecl(), type.getTemplateNameLoc(),
               type.getSourceRange());
  }
  bool VisitDeclRefExpr(DeclRefExpr *name) override {
    return use(name->getDecl(), name->getLocation(), name->getSourceRange(), name);
  }
  bool VisitMemberExpr(MemberExpr *name) override {
    return use(name->getMemberDecl(), name->getMemberLoc(), name->getSourceRange(), name);
  }
  bool VisitOverloadExpr(OverloadExpr *name) override {
    return name->getNumDecls() != 1 ||
           use((*name->decls_begin())->getUnderlyingDecl(), name->getNameLoc(), name->getSourceRange(), name);
  }

  bool VisitCallExpr(CallExpr *call) override {
    const FunctionDecl *callee = call->getDirectCallee();
    if (const auto *name = dyn_cast<OverloadExpr>(call->getCallee()->IgnoreParens());
        name != nullptr && name->getNumDecls() == 1)
      callee = (*name->decls_begin())->getUnderlyingDecl()->getAsFunction();
    llvm::ArrayRef<const Expr *> arguments(call->getArgs(), call->getNumArgs());
    const Expr *object = nullptr;
    if (const auto *member = dyn_cast<MemberExpr>(call->getCallee()->IgnoreParenImpCasts());
        member != nullptr && !member->isImplicitAccess())
      object = member->getBase();
    if (isa<CXXOperatorCallExpr>(call) && isa_and_nonnull<CXXMethodDecl>(callee))
      object = arguments.consume_front();
    return addCall(call, callee, object, arguments);
  }
  bool VisitCXXConstructExpr(CXXConstructExpr *call) override {
    return addCall(call, call->getConstructor(), nullptr, {call->getArgs(), call->getNumArgs()});
  }

private:
  bool use(const Decl *target, SourceLocation name, SourceRange whole, const Expr *expression = nullptr) {
    const Offset key = target != nullptr ? index_.keyOf(target) : noOffset;
    const auto span = ast_.spanOf(whole);
    if (key != noOffset && span && seenUses_.insert({key, ast_.offsetOf(name)}).second)
      index_.uses_[key].push_back({ast_.offsetOf(name), *span, expression});
    return true;
  }

  bool addCall(const Expr *expression, const FunctionDecl *callee, const Expr *object,
               llvm::ArrayRef<const Expr *> arguments) {
    const Offset key = callee != nullptr && !callee->isImplicit() ? index_.keyOf(callee) : noOffset;
    const auto span = ast_.spanOf(expression->getSourceRange());
    if (key == noOffset || !span)
      return true;
    Call call{expression, callee, *span, object, {}};
    for (const Expr *argument : arguments)
      if (const auto written = ast_.spanOf(argument->getSourceRange());
          written && !isa<CXXDefaultArgExpr>(argument))
        call.arguments.push_back(*written);
    std::vector<Call> &calls = index_.calls_[key];
    const auto [known, added] = seenCalls_.try_emplace({key, *span}, calls.size());
    if (added)
      calls.push_back(call);
    else if (calls[known->second].callee->isTemplated())
      calls[known->second] = call;
    return true;
  }

  Ast &ast_;
  Index &index_;
  bool generated_ = false;
  const FunctionDecl *function_ = nullptr;
  int parent_ = -1;
  std::set<std::pair<Offset, Offset>> seenUses_;
  std::map<std::pair<Offset, Span>, std::size_t> seenCalls_;
};

Index::Index(Ast &ast) : ast_(ast), siteOfToken_(ast.tokens.size() + 1, -1) {
  for (int at = 0; at < ast.tokens.size(); ++at)
    if (ast.tokens.is(at, TokenKind::Word))
      words_[ast.tokens[at]].push_back(at);
  Indexer(ast, *this).TraverseAST(ast.context);
}

llvm::ArrayRef<int> Index::tokensSpelling(StringRef word) const { return lookUp(words_, word); }

Offset Index::keyOf(const Decl *declaration) const {
  declaration = unwrapped(declaration);
  if (const auto *function = dyn_cast<FunctionDecl>(declaration);
      function != nullptr && isGenerated(function)) {
    if (const FunctionDecl *pattern = function->getTemplateInstantiationPattern(/*ForDefinition=*/false))
      declaration = pattern;
  } else if (const auto *record = dyn_cast<CXXRecordDecl>(declaration)) {
    if (const CXXRecordDecl *pattern = record->getTemplateInstantiationPattern())
      declaration = pattern;
  } else if (const auto *variable = dyn_cast<VarDecl>(declaration);
             variable != nullptr && variable->getTemplateInstantiationPattern() != nullptr) {
    declaration = variable->getTemplateInstantiationPattern();
  }
  return ast_.offsetOf(declaration->getCanonicalDecl()->getLocation());
}

llvm::ArrayRef<Use> Index::usesOf(const Decl *declaration) const { return lookUp(uses_, keyOf(declaration)); }
llvm::ArrayRef<Call> Index::callsOf(const FunctionDecl *function) const {
  return lookUp(calls_, keyOf(function));
}
llvm::ArrayRef<const Decl *> Index::instancesOf(const Decl *declaration) const {
  return lookUp(instances_, keyOf(declaration));
}
llvm::ArrayRef<const Expr *> Index::expressionsAt(Span span) const { return lookUp(expressions_, span); }
llvm::ArrayRef<QualType> Index::typesAt(Span span) const { return lookUp(resolvedTypes_, span); }

bool Index::standsInBlock(const Site &site) const {
  const Stmt *parent = parentOf(site);
  const auto *label = dyn_cast_or_null<CaseStmt>(parent);
  return isa_and_nonnull<CompoundStmt, DefaultStmt, LabelStmt>(parent) ||
         (label != nullptr && ast_.offsetOf(label->getColonLoc()) < site.span.begin);
}

const Site *Index::siteAround(Offset offset) const {
  const int site = siteOfToken_[ast_.tokens.indexAt(offset)];
  return site >= 0 ? &sites[site] : nullptr;
}

const Site *Index::statementAround(Offset offset) const {
  int site = siteOfToken_[ast_.tokens.indexAt(offset)];
  while (site >= 0 && !standsInBlock(sites[site]))
    site = sites[site].parent;
  return site >= 0 ? &sites[site] : nullptr;
}

} // namespace cushrink
