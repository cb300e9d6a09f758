// Before:  template <class T> __device__ void Loop<T>::run(T tile) { tile.load(); g(tile.size() + 1); }
// After:   __global__ void kernel(int in) { ; g(in + 1); }
// What a function does without its class templates, as a kernel. A type that is built of thousands of
// templates then goes in one test, although no single statement could take it along.

#include "../graph.h"
#include "../probe.h"
#include "../rewrite.h"

#include <clang/AST/DynamicRecursiveASTVisitor.h>
#include <llvm/ADT/TypeSwitch.h>
#include <llvm/Support/SaveAndRestore.h>

namespace cushrink::passes {
namespace {

using namespace clang;

bool standsAsStatement(const Stmt *node, const Stmt *parent) {
  return llvm::TypeSwitch<const Stmt *, bool>(parent)
      .Case<CompoundStmt>([](auto *) { return true; })
      .Case<IfStmt>([&](auto *choice) { return node == choice->getThen() || node == choice->getElse(); })
      .Case<ForStmt, WhileStmt, DoStmt, CXXForRangeStmt>([&](auto *loop) { return node == loop->getBody(); })
      .Case<SwitchCase, LabelStmt>([&](auto *label) { return node == label->getSubStmt(); })
      .Default(false);
}

/// Walks one instantiation. Code is *foreign* if it needs a class template, or anything else of the
/// declaration around the body. The nearest plain value around such code becomes a constant or a parameter;
/// without one its statement goes.
class PlainPart : public DynamicRecursiveASTVisitor {
public:
  /// With `takesObjects`, an object of a plain class can be such a value too, which keeps that class.
  PlainPart(Ast &ast, Span unit, bool takesObjects) : ast_(ast), unit_(unit), takesObjects_(takesObjects) {}

  /// Nothing if the whole body is plain, since its probe is then as good.
  std::optional<Candidate> candidateFor(const FunctionDecl *function, Span body) {
    for (const ParmVarDecl *each : function->parameters()) {
      if (each->getIdentifier() == nullptr || each->isParameterPack() || !isPlainValue(each->getType()) ||
          llvm::count_if(function->parameters(),
                         [&](const Decl *other) { return other->getLocation() == each->getLocation(); }) > 1)
        continue;
      parameters_.push_back(spelling(each->getType(), each->getName()));
      locals_.push_back(each);
    }
    TraverseStmt(function->getBody());
    if (edits_.empty())
      return std::nullopt;
    eraseCountedPragmas(body);
    Candidate candidate{{{{unit_.begin, body.begin},
                          formatted("\n__global__ void {}({}) ", freshName(ast_, "kernel", body.begin),
                                    llvm::join(parameters_, ", "))},
                         erase({body.end, unit_.end})},
                        roots_};
    llvm::append_range(candidate.edits, edits_);
    candidate.roots.push_back(ast_.graph().partAt(body.begin));
    llvm::erase(candidate.roots, noNode);
    return candidate;
  }

  bool TraverseStmt(Stmt *node) override {
    if (node == nullptr)
      return true;
    const Stmt *parent = parent_;
    const llvm::SaveAndRestore inside(parent_, static_cast<const Stmt *>(node));
    const bool wasForeign = std::exchange(isForeign_, false);
    if (const auto *block = dyn_cast<StmtExpr>(node); block != nullptr && !block->getType()->isVoidType())
      results_.push_back(block->getSubStmt()->body_back());
    const Mark mark{edits_.size(), parameters_.size(), roots_.size(), locals_.size()};
    const std::optional<Span> span = writtenSpanOf(ast_, node);
    if (auto *choice = dyn_cast<IfStmt>(node); choice != nullptr && choice->isConstexpr() && span) {
      llvm::append_range(edits_, keepChosenBranch(ast_, choice));
      TraverseStmt(choice->getNondiscardedCase(ast_.context).value_or(nullptr));
    } else {
      DynamicRecursiveASTVisitor::TraverseStmt(node);
    }
    if (isForeign_ && span && parent != nullptr)
      isForeign_ = !replace(node, *span, parent, mark);
    else if (const auto *exit = dyn_cast<ReturnStmt>(node); exit != nullptr && span)
      storeResult(exit, *span, mark);
    isForeign_ = isForeign_ || wasForeign;
    return true;
  }

  bool TraverseDecl(Decl *declaration) override {
    const auto *variable = dyn_cast_or_null<VarDecl>(declaration);
    if (variable == nullptr || isa<DecompositionDecl>(variable) || !isPlain(variable->getType()))
      return markForeignIf(!isa_and_nonnull<UsingDirectiveDecl, NamespaceAliasDecl>(declaration));
    const std::size_t inputs = parameters_.size();
    locals_.push_back(variable);
    DynamicRecursiveASTVisitor::TraverseDecl(declaration);
    // What sets it may go.
    if (const auto name = ast_.spanOf(variable->getLocation());
        name && !variable->hasInit() && isPlainValue(variable->getType()) && variable->hasLocalStorage() &&
        !ast_.isMarked(variable, "__shared__"))
      edits_.push_back(insert(name->end, " = " + input(variable->getType())));
    return markForeignIf((variable->isConstexpr() || variable->isStaticLocal()) &&
                         parameters_.size() > inputs);
  }

  bool TraverseTypeLoc(TypeLoc written, bool traversesQualifier) override {
    const TypeLoc type = written.isNull() ? written : written.getUnqualifiedLoc();
    if (type.isNull() || !type.getNextTypeLoc().isNull() || type.getAs<BuiltinTypeLoc>() ||
        type.getAs<AutoTypeLoc>())
      return DynamicRecursiveASTVisitor::TraverseTypeLoc(written, traversesQualifier);
    const auto span = ast_.spanOf(type.getSourceRange());
    if (!span || !isPlain(type.getType()))
      return markForeignIf(true);
    // `unsigned char(x)` is no cast.
    const std::string text = spelling(type.getType());
    const bool needsOneWord =
        isa<CXXFunctionalCastExpr, CXXScalarValueInitExpr>(parent_) && StringRef(text).contains(' ');
    edits_.push_back({*span, needsOneWord ? formatted("decltype(({})0)", text) : text});
    return true;
  }

  bool VisitExpr(Expr *expression) override {
    return markForeignIf(
        isa<CXXThisExpr, SubstNonTypeTemplateParmExpr, SizeOfPackExpr, RecoveryExpr>(expression) ||
        (!expression->getType().isNull() && !isPlain(expression->getType())));
  }
  bool VisitDeclRefExpr(DeclRefExpr *use) override {
    const ValueDecl *named = use->getDecl();
    if (llvm::is_contained(locals_, named))
      return true;
    need(named);
    return markForeignIf(
        unit_.contains(ast_.offsetOf(named->getLocation())) ||
        (named->isCXXClassMember() && !named->isCXXInstanceMember() && !use->hasQualifier()));
  }
  bool VisitMemberExpr(MemberExpr *use) override { return need(use->getMemberDecl()); }
  bool VisitCXXConstructExpr(CXXConstructExpr *use) override { return need(use->getConstructor()); }

private:
  /// How much there was before a piece of code, so that all that it added can be taken back.
  struct Mark {
    std::size_t edits, parameters, roots, locals;
  };

  void backTo(const Mark &mark) {
    edits_.resize(mark.edits);
    parameters_.resize(mark.parameters);
    roots_.resize(mark.roots);
    locals_.resize(mark.locals);
  }

  /// Clang does not see the count of a `#pragma unroll`, which may name anything.
  void eraseCountedPragmas(Span body) {
    const TokenRange range = ast_.tokens.within(body);
    for (int at = range.first; at <= range.last; ++at)
      if (StringRef count = ast_.tokens[at];
          count.consume_front("#pragma unroll") && llvm::any_of(count, llvm::isAlpha) &&
          llvm::none_of(edits_, [&](const Edit &edit) { return edit.span.contains(ast_.tokens.span(at)); }))
        edits_.push_back(erase(ast_.tokens.span(at)));
  }

  bool markForeignIf(bool condition) {
    isForeign_ = isForeign_ || condition;
    return true;
  }

  bool need(const Decl *declaration) {
    const auto *function = dyn_cast<FunctionDecl>(declaration);
    roots_.push_back(function != nullptr ? ast_.graph().bodyNodeOf(function)
                                         : ast_.graph().nodeOf(declaration));
    return true;
  }

  bool isPlain(QualType type) const {
    llvm::SmallVector<const NamedDecl *> tags;
    collectTags(type, tags);
    return llvm::none_of(tags, [&](const NamedDecl *tag) {
      for (const DeclContext *scope = cast<TagDecl>(tag); scope != nullptr; scope = scope->getParent())
        if (isa<ClassTemplateSpecializationDecl, FunctionDecl>(scope))
          return true;
      return unit_.contains(ast_.offsetOf(tag->getLocation()));
    });
  }
  bool isPlainValue(QualType type) const {
    return (type->isArithmeticType() || type->isEnumeralType() || type->isObjectPointerType()) &&
           isPlain(type) && !spell(ast_, type).empty();
  }
  bool canBeInput(const Expr *value) const {
    const QualType type = value->getType();
    // Any other expression of a class may be written as part of a declaration.
    return isPlainValue(type) ||
           (takesObjects_ && isa<CallExpr, MemberExpr, DeclRefExpr, UnaryOperator>(value) &&
            type->isRecordType() && (value->isGLValue() || type.isTriviallyCopyableType(ast_.context)) &&
            isPlain(type) && !spell(ast_, type).empty());
  }

  std::string spelling(QualType type, StringRef name = "") {
    llvm::SmallVector<const NamedDecl *> tags;
    collectTags(type, tags);
    for (const NamedDecl *tag : tags)
      need(tag);
    const std::string text = spell(ast_, type, name);
    markForeignIf(text.empty());
    return text;
  }

  std::string input(QualType type) {
    const std::string name = freshName(ast_, "in", parameters_.size());
    parameters_.push_back(spelling(type.getUnqualifiedType(), name));
    return name;
  }

  /// False if only something around the node can be replaced.
  bool replace(const Stmt *node, Span span, const Stmt *parent, const Mark &mark) {
    if (standsAsStatement(node, parent) && !llvm::is_contained(results_, node)) {
      backTo(mark);
      edits_.push_back({wholeStatement(ast_, {node, span}), isa<ReturnStmt>(node) ? "return;" : ";"});
      return true;
    }
    const auto *value = dyn_cast<Expr>(node);
    const auto *conversion = dyn_cast<ImplicitCastExpr>(parent);
    if (value == nullptr || value->getType().isNull() || value->isValueDependent() ||
        isa<CXXThisExpr>(value) || !canBeInput(value) ||
        (conversion != nullptr && conversion->getCastKind() == CK_LValueToRValue))
      return false;
    backTo(mark);
    const QualType type = value->getType();
    if (Expr::EvalResult constant;
        (value->isPRValue() || type.isConstQualified()) && value->EvaluateAsInt(constant, ast_.context))
      edits_.push_back({span, formatted("(({}){})", spelling(type.getUnqualifiedType()),
                                        llvm::toString(constant.Val.getInt(), 10))});
    else
      edits_.push_back({span, value->isPRValue()
                                  ? input(type)
                                  : formatted("(*{})", input(ast_.context.getPointerType(type)))});
    return true;
  }

  void storeResult(const ReturnStmt *exit, Span whole, const Mark &mark) {
    const Expr *value = exit->getRetValue();
    if (value == nullptr || value->getType()->isVoidType())
      return;
    const std::optional<Span> span = ast_.spanOf(value->getSourceRange());
    if (!span || !isPlainValue(value->getType())) {
      backTo(mark);
      return edits_.push_back({whole, "return;"});
    }
    const std::string result = input(ast_.context.getPointerType(value->getType().getUnqualifiedType()));
    edits_.push_back({{whole.begin, span->begin}, formatted("{{ *{} = (", result)});
    edits_.push_back({{span->end, whole.end}, "); return; }"});
  }

  Ast &ast_;
  /// The declaration at namespace scope that holds the body, and that the kernel takes the place of.
  Span unit_;
  bool takesObjects_;
  const Stmt *parent_ = nullptr;
  /// The last statements of `({ ... })`, which are values.
  std::vector<const Stmt *> results_;
  bool isForeign_ = false;
  Edits edits_;
  Words parameters_;
  std::vector<Node> roots_;
  std::vector<const ValueDecl *> locals_;
};

} // namespace

Candidates keepPlainPart(Ast &ast) {
  // Without a line, the failure may be in whatever was inlined. Each of these costs one small test.
  constexpr std::size_t mostCandidates = 8;
  if (!isDear(ast))
    return {};
  const Calls calls = callsIn(ast);
  const Functions suspects = suspectsAmong(ast, calls.all);
  Functions functions = suspects;
  if (ast.clues.suspectOffset == noOffset)
    functions.insert_range(calls.all);
  std::set<Offset> seen;
  std::vector<std::pair<int, Candidate>> ranked;
  for (const FunctionDecl *function : functions) {
    const auto body = ast.blockOf(function);
    const Unit *unit = body ? ast.outermostUnitAt(body->begin) : nullptr;
    if (unit == nullptr || sideOf(ast, calls, function) != Side::Device || !seen.insert(body->begin).second)
      continue;
    int keptBefore = -1;
    for (const bool takesObjects : {false, true}) {
      auto candidate = PlainPart(ast, unit->span, takesObjects).candidateFor(function, *body);
      if (!candidate)
        break;
      int kept = ast.sizeOf(unit->span);
      for (const Edit &edit : candidate->edits)
        kept -= ast.sizeOf(edit.span);
      if (kept != std::exchange(keptBefore, kept))
        ranked.emplace_back(suspects.contains(function) ? INT_MIN : -kept, std::move(*candidate));
    }
  }
  llvm::stable_sort(ranked, llvm::less_first());
  ranked.resize(std::min(ranked.size(), mostCandidates));
  Candidates candidates;
  llvm::append_range(candidates, llvm::make_second_range(ranked));
  return candidates;
}

} // namespace cushrink::passes
