#include "index.h"

namespace cushrink {
namespace {

using namespace clang;

/// Whether the use of a variable at this site only reads it: it is neither assigned, nor is its address kept.
bool onlyReads(const Index &index, const Site *site) {
  const auto parentSite = [&] { return site->parent < 0 ? nullptr : &index.sites[site->parent]; };
  while (parentSite() != nullptr && isa<MemberExpr, ArraySubscriptExpr, ParenExpr>(parentSite()->node))
    site = parentSite();
  const auto *value = cast<Expr>(site->node);
  const Stmt *parent = index.parentOf(*site);
  if (value->getType()->isArrayType() || value->hasPlaceholderType() || parent == nullptr)
    return false;
  if (const auto *binary = dyn_cast<BinaryOperator>(parent))
    return binary->getOpcode() != BO_Assign || binary->getLHS()->IgnoreParens() != value;
  if (const auto *assignment = dyn_cast<CXXOperatorCallExpr>(parent))
    return assignment->getOperator() == OO_Equal && assignment->getArg(1)->IgnoreImplicit() == value;
  return isa<IfStmt, SwitchStmt, WhileStmt, ConditionalOperator, CastExpr>(parent) &&
         value->getType()->isScalarType();
}

/// Clang's own warning covers scalars only; this covers arrays, plain structs and `__shared__` variables.
unsigned countNeverWritten(const Index &index) {
  llvm::DenseMap<const VarDecl *, bool> written;
  for (const Site &site : index.sites) {
    const auto *use = dyn_cast<DeclRefExpr>(site.node);
    const auto *variable =
        use != nullptr && use->isNonOdrUse() == NOUR_None ? dyn_cast<VarDecl>(use->getDecl()) : nullptr;
    if (variable == nullptr || !variable->isLocalVarDecl() || !variable->hasLocalStorage() ||
        variable->isCXXForRangeDecl())
      continue;
    const auto *construction = dyn_cast_or_null<CXXConstructExpr>(variable->getInit());
    const bool trivial = construction != nullptr && construction->getNumArgs() == 0 &&
                         construction->getConstructor()->isTrivial() &&
                         !construction->requiresZeroInitialization() &&
                         !construction->getConstructor()->getParent()->isEmpty();
    if (!variable->hasInit() || trivial)
      written[variable] |= !onlyReads(index, &site);
  }
  return llvm::count(llvm::make_second_range(written), false);
}

/// ptxas refuses a call to a device function that is only declared.
unsigned countUndefinedDeviceFunctions(Ast &ast) {
  return llvm::count_if(ast.index().functions, [&](const FunctionDecl *function) {
    return !function->isDefined() && !function->isPureVirtual() && ast.isMarked(function, "__device__") &&
           !ast.index().callsOf(function).empty() && !function->getNameAsString().starts_with("__nv");
  });
}

/// A loop that cannot end and does nothing is undefined.
unsigned countEndlessLoops(const Index &index) {
  const auto isEmpty = [](const Stmt *body) {
    return isa<NullStmt>(body) || (isa<CompoundStmt>(body) && cast<CompoundStmt>(body)->body_empty());
  };
  return llvm::count_if(index.sites, [&](const Site &site) {
    const auto *loop = dyn_cast<ForStmt>(site.node);
    const auto *label = dyn_cast<LabelStmt>(site.node);
    return (loop != nullptr && loop->getCond() == nullptr && isEmpty(loop->getBody())) ||
           (label != nullptr && isa<GotoStmt>(label->getSubStmt()) &&
            cast<GotoStmt>(label->getSubStmt())->getLabel() == label->getDecl());
  });
}

const Decl *variableIn(const Expr *expression) {
  const auto *name =
      expression != nullptr ? dyn_cast<DeclRefExpr>(expression->IgnoreParenImpCasts()) : nullptr;
  return name != nullptr ? name->getDecl() : nullptr;
}

/// The pointer variable that the statement goes through; null if it is no such access.
const Decl *pointerFollowedBy(const Stmt *node) {
  if (const auto *unary = dyn_cast<UnaryOperator>(node); unary != nullptr && unary->getOpcode() == UO_Deref)
    return variableIn(unary->getSubExpr());
  if (const auto *member = dyn_cast<MemberExpr>(node); member != nullptr && member->isArrow())
    return variableIn(member->getBase());
  const auto *subscript = dyn_cast<ArraySubscriptExpr>(node);
  return subscript != nullptr ? variableIn(subscript->getBase()) : nullptr;
}

/// `if (p) ...; *p = 1;` follows a null pointer on one of its paths.
unsigned countNullPaths(Ast &ast) {
  const std::vector<Site> &sites = ast.index().sites;
  llvm::DenseMap<const Decl *, std::vector<Offset>> accesses;
  for (const Site &site : sites)
    if (const Decl *pointer = pointerFollowedBy(site.node))
      accesses[pointer].push_back(site.span.begin);
  return llvm::count_if(sites, [&](const Site &site) {
    const auto *branch = dyn_cast<IfStmt>(site.node);
    const Decl *tested = branch != nullptr ? variableIn(branch->getCond()) : nullptr;
    const auto guarded = tested != nullptr ? ast.spanOf(branch->getThen()->getSourceRange()) : std::nullopt;
    return guarded &&
           llvm::any_of(accesses.lookup(tested), [&](Offset at) { return !guarded->contains(at); });
  });
}

/// Follows an address through casts, built-in functions and pointer variables.
class AddressFlow {
public:
  explicit AddressFlow(const Index &index) : index_(index) {}

  /// Whether a read of the variable stands before all that may write it.
  bool isReadFirst(const VarDecl *variable) {
    follow(variable);
    return firstRead_ < firstWrite_;
  }

private:
  void note(const Site *site, bool reads) {
    Offset &first = reads ? firstRead_ : firstWrite_;
    first = std::min(first, site->span.begin);
  }
  void follow(const Decl *variable) {
    if (seen_.insert(variable).second)
      for (const Site &site : index_.sites)
        if (const auto *use = dyn_cast<DeclRefExpr>(site.node); use != nullptr && use->getDecl() == variable)
          followFrom(&site);
  }

  void followFrom(const Site *site) {
    const auto isAddress = [](const Stmt *node) {
      const auto *value = dyn_cast_or_null<Expr>(node);
      return value != nullptr && (value->getType()->isPointerType() || value->getType()->isArrayType());
    };
    const auto passesOn = [&](const Stmt *node) {
      const auto *call = dyn_cast_or_null<CallExpr>(node);
      const auto *binary = dyn_cast_or_null<BinaryOperator>(node);
      return isAddress(node) && (binary == nullptr || !binary->isAssignmentOp()) &&
             (call == nullptr || (call->getDirectCallee() != nullptr && !call->getDirectCallee()->hasBody()));
    };
    while (passesOn(index_.parentOf(*site)))
      site = &index_.sites[site->parent];
    const Stmt *parent = index_.parentOf(*site);
    const auto *assignment = dyn_cast_or_null<BinaryOperator>(parent);
    if (!isAddress(site->node)) {
      note(site, onlyReads(index_, site));
    } else if (isa_and_nonnull<UnaryOperator, ArraySubscriptExpr, MemberExpr>(parent)) {
      note(site, onlyReads(index_, &index_.sites[site->parent]));
    } else if (assignment != nullptr && assignment->isAssignmentOp() && variableIn(assignment->getLHS())) {
      follow(variableIn(assignment->getLHS()));
    } else if (const auto *declares = dyn_cast_or_null<DeclStmt>(parent)) {
      for (const Decl *each : declares->decls())
        if (const auto *pointer = dyn_cast<VarDecl>(each);
            pointer != nullptr && pointer->hasInit() && pointer->getInit()->IgnoreImplicit() == site->node)
          follow(pointer);
    } else {
      note(site, /*reads=*/false);
    }
  }

  const Index &index_;
  llvm::DenseSet<const Decl *> seen_;
  Offset firstRead_ = noOffset;
  Offset firstWrite_ = noOffset;
};

unsigned countUnsetShared(Ast &ast) {
  return llvm::count_if(ast.index().declarations, [&](const Decl *declaration) {
    const auto *variable = dyn_cast<VarDecl>(declaration);
    return variable != nullptr && variable->isLocalVarDecl() && ast.isMarked(variable, "__shared__") &&
           AddressFlow(ast.index()).isReadFirst(variable);
  });
}

} // namespace

Review reviewOf(Ast &ast) {
  Review review = {};
  const auto count = [&](Flaw flaw) -> unsigned & { return review.at(static_cast<std::size_t>(flaw)); };
  for (const Flaw flaw : llvm::make_first_range(ast.flaws))
    ++count(flaw);
  count(Flaw::UninitialisedRead) += countNeverWritten(ast.index()) + countUnsetShared(ast);
  count(Flaw::UndefinedBehaviour) += countEndlessLoops(ast.index()) + countNullPaths(ast);
  count(Flaw::UndefinedDeviceFunction) += countUndefinedDeviceFunctions(ast);
  return review;
}

} // namespace cushrink
