// Before:  Traits::size    f(x) * y    make(1, 2)    table[row].cell
// After:   128             0 or 1      {}            n or *p, which are in scope
// Never a null pointer or a zero divisor: the repro must stay free of undefined behaviour.

#include "../rewrite.h"

namespace cushrink::passes {
namespace {

using namespace clang;

/// A longer name costs more tokens than the value that it would replace.
constexpr std::size_t longestTypeName = 200;

/// The value of a constant expression, if all its instantiations agree on it.
std::string constantAt(Ast &ast, Span span) {
  std::string value;
  for (const Expr *meaning : ast.index().expressionsAt(span)) {
    Expr::EvalResult result;
    if (meaning->getType().isNull() || !meaning->getType()->isIntegralOrEnumerationType() ||
        !meaning->EvaluateAsInt(result, ast.context))
      return "";
    const std::string text = llvm::toString(result.Val.getInt(), 10);
    if (!value.empty() && text != value)
      return "";
    value = text;
  }
  return value;
}

void addNumbers(Ast &ast, const Site &site, bool promises, Words &values) {
  const Stmt *parent = ast.index().parentOf(site);
  const std::string constant = constantAt(ast, site.span);
  if (!constant.empty())
    values.push_back(constant);
  if (ast.sizeOf(site.span) == 1 && !isa<DeclRefExpr, MemberExpr>(site.node))
    return;
  // A number chosen blindly could lead straight to the code that is promised never to run.
  if (promises && !isa_and_nonnull<BinaryOperator, ArraySubscriptExpr>(parent))
    return;
  const auto *binary = dyn_cast_or_null<BinaryOperator>(parent);
  const bool divides = binary != nullptr && binary->getRHS()->IgnoreImplicit() == site.node &&
                       llvm::is_contained({BO_Div, BO_Rem, BO_DivAssign, BO_RemAssign}, binary->getOpcode());
  if (!divides && constant != "0")
    values.emplace_back("0");
  if (!isa_and_nonnull<ForStmt, WhileStmt, DoStmt>(parent) && constant != "1")
    values.emplace_back("1");
}

void addVariables(Ast &ast, const Site &site, QualType type, llvm::ArrayRef<const VarDecl *> inScope,
                  Words &values) {
  constexpr std::size_t most = 3;
  const bool written = isWrittenTo(ast.index(), site);
  const auto fits = [&](QualType other) {
    return ast.context.hasSameUnqualifiedType(other, type) ||
           (other->isArithmeticType() && type->isArithmeticType());
  };
  Words found;
  for (const VarDecl *variable : inScope) {
    const auto declared = ast.spanOf(variable->getSourceRange());
    if (found.size() == most || !declared || declared->end > site.span.begin)
      break;
    const QualType own = variable->getType().getNonReferenceType();
    if (fits(own) && !(written && own.isConstQualified()))
      found.push_back(variable->getNameAsString());
    else if (own->isPointerType() && fits(own->getPointeeType()) && ast.sizeOf(site.span) > 2)
      found.push_back("*" + variable->getNameAsString());
  }
  llvm::append_range(values, found);
}

} // namespace

Candidates replaceByValues(Ast &ast) {
  const Index &index = ast.index();
  llvm::DenseMap<const DeclContext *, std::vector<const VarDecl *>> variables;
  for (const Decl *declaration : index.declarations)
    if (const auto *variable = dyn_cast<VarDecl>(declaration);
        variable != nullptr && variable->getIdentifier() != nullptr)
      variables[variable->getDeclContext()].push_back(variable);
  constexpr int smallText = 1000;
  const bool promises = ast.tokens.size() < smallText &&
                        containsAny(ast.tokens.text(), {"__builtin_unreachable", "__builtin_assume"});
  Candidates candidates;
  for (const Site &site : index.sites) {
    if (!isa<Expr>(site.node) || index.standsInBlock(site))
      continue;
    const QualType type = typeAt(ast, site);
    const Stmt *parent = index.parentOf(site);
    const bool isObject = isa_and_nonnull<MemberExpr, CXXDependentScopeMemberExpr>(parent);
    const bool isRead = !isWrittenTo(index, site) && !isObject;
    Words values;
    if (type.isNull() ? isRead && !isa<OverloadExpr, ParenListExpr>(site.node) && ast.sizeOf(site.span) > 3
                      : isRead && (type->isArithmeticType() || type->isEnumeralType()))
      addNumbers(ast, site, promises, values);
    if (!type.isNull() && (type->isRecordType() || type->isEnumeralType()) && !isWrittenTo(index, site) &&
        !isDeclarator(site)) {
      if (!isObject)
        values.emplace_back("{}");
      if (const std::string name = spell(ast, type.getUnqualifiedType());
          !name.empty() && name.size() < longestTypeName)
        values.push_back(name + "{}");
    }
    if (!type.isNull() && site.function != nullptr && ast.sizeOf(site.span) > 1 && !isDeclarator(site))
      addVariables(ast, site, type, variables[site.function], values);
    for (const std::string &value : values)
      if (value != ast.textOf(site.span))
        candidates.push_back({{{site.span, value}}});
  }
  return candidates;
}

} // namespace cushrink::passes
