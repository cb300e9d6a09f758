#include "rewrite.h"

#include "cushrink/language/cuda/keywords.h"
#include "cushrink/language/cuda/lexer.h"

namespace cushrink {

using namespace clang;

namespace {

PrintingPolicy policyOf(const Ast &ast) {
  PrintingPolicy policy(ast.context.getLangOpts());
  policy.SuppressUnwrittenScope = true;
  policy.SuppressTagKeyword = true;
  policy.FullyQualifiedName = true;
  policy.PrintAsCanonical = true;
  policy.UsePreferredNames = false;
  return policy;
}

bool isWritable(StringRef text) {
  return !containsAny(
      text, {"(lambda", "(unnamed", "(anonymous", "type-parameter-", "<dependent", "<overloaded", "<bound"});
}

} // namespace

std::string spell(const Ast &ast, QualType type, StringRef name) {
  if (type.isNull() || type->isDependentType() || type->isUndeducedType() || type->isPlaceholderType())
    return "";
  std::string text;
  llvm::raw_string_ostream out(text);
  type.getCanonicalType().print(out, policyOf(ast), name);
  return isWritable(text) ? replaceAll(text, "unsigned int", "unsigned") : "";
}

std::optional<std::string> spell(const Ast &ast, llvm::ArrayRef<TemplateArgument> arguments) {
  Words parts;
  for (const TemplateArgument &argument : arguments) {
    std::string text;
    llvm::raw_string_ostream out(text);
    if (argument.getKind() == TemplateArgument::Pack)
      text = spell(ast, argument.pack_elements()).value_or("(unnamed");
    else
      ast.context.getCanonicalTemplateArgument(argument).print(
          policyOf(ast), out, /*IncludeType=*/argument.getKind() == TemplateArgument::Integral &&
                                  argument.getIntegralType()->isEnumeralType());
    if (!isWritable(text))
      return std::nullopt;
    if (!text.empty())
      parts.push_back(text);
  }
  return llvm::join(parts, ", ");
}

QualType typeAt(Ast &ast, const Site &site) {
  const auto *expression = dyn_cast<Expr>(site.node);
  if (expression != nullptr && !expression->isTypeDependent())
    return expression->getType();
  const auto meanings = ast.index().expressionsAt(site.span);
  return meanings.empty() ? QualType() : meanings.front()->getType();
}

bool isDeclarator(const Site &site) {
  return isa<CXXConstructExpr>(site.node) && !isa<CXXTemporaryObjectExpr>(site.node);
}

bool isWrittenTo(const Index &index, const Site &site) {
  const Stmt *parent = index.parentOf(site);
  const bool first = parent != nullptr && index.sites[site.parent].span.begin == site.span.begin;
  if (const auto *binary = dyn_cast_or_null<BinaryOperator>(parent))
    return first && binary->isAssignmentOp();
  if (const auto *call = dyn_cast_or_null<CXXOperatorCallExpr>(parent))
    return first && call->isAssignmentOp();
  if (const auto *unary = dyn_cast_or_null<UnaryOperator>(parent))
    return unary->isIncrementDecrementOp() || unary->getOpcode() == UO_AddrOf;
  if (const auto *assembly = dyn_cast_or_null<GCCAsmStmt>(parent))
    return llvm::any_of(assembly->outputs(),
                        [&](const Expr *output) { return output->IgnoreImpCasts() == site.node; });
  return isa_and_nonnull<ParenExpr>(parent) && isWrittenTo(index, index.sites[site.parent]);
}

std::string textWith(const Ast &ast, Span span, const Edits &edits) {
  EditSet inside;
  for (Edit edit : edits) {
    if (!span.contains(edit.span))
      continue;
    edit.span = {edit.span.begin - span.begin, edit.span.end - span.begin};
    inside.impose(edit);
  }
  return applyEdits(ast.textOf(span), inside.finish(ast.textOf(span)));
}

std::string asOperand(StringRef text) {
  const Tokens tokens(text.str(), cudaLexer);
  for (int at = 0; at < tokens.size(); at = std::max(tokens.after(at), tokens.angleEnd(at) + 1))
    if (tokens.is(at, TokenKind::Punctuation) && !tokens.opens(at) && tokens.angleEnd(at) < 0 &&
        !isOneOf(tokens[at], {".", "->", "::"}))
      return "(" + text.str() + ")";
  return text.str();
}

std::string freshName(const Ast &ast, StringRef stem, Offset seed) {
  std::string name = formatted("{}{}_", stem, seed);
  while (StringRef(ast.tokens.text()).contains(name))
    name += 'x';
  return name;
}

std::vector<int> mentionsOf(Ast &ast, StringRef name, Span span) {
  std::vector<int> found;
  const TokenRange range = ast.tokens.within(span);
  const llvm::ArrayRef<int> all = ast.index().tokensSpelling(name);
  for (const auto *at = llvm::lower_bound(all, range.first); at != all.end() && *at <= range.last; ++at)
    if (!isOneOf(ast.tokens[*at - 1], {".", "->"}))
      found.push_back(*at);
  return found;
}

std::vector<int> mentionsOf(Ast &ast, StringRef name) {
  return mentionsOf(ast, name, {0, static_cast<Offset>(ast.tokens.text().size())});
}

bool bindTemplateArguments(Ast &ast, const DeclContext *instance, Span span, Edits &edits) {
  for (const DeclContext *scope = instance; scope != nullptr; scope = scope->getParent()) {
    const auto *function = dyn_cast<FunctionDecl>(scope);
    const auto *record = dyn_cast<ClassTemplateSpecializationDecl>(scope);
    const Decl *pattern = nullptr;
    const TemplateArgumentList *arguments = nullptr;
    if (function != nullptr) {
      pattern = function->getTemplateInstantiationPattern();
      arguments = function->getTemplateSpecializationArgs();
    } else if (record != nullptr) {
      pattern = record->getTemplateInstantiationPattern();
      arguments = &record->getTemplateInstantiationArgs();
    }
    if (pattern == nullptr || arguments == nullptr || pattern->getDescribedTemplateParams() == nullptr)
      continue;
    for (const auto [parameter, argument] :
         llvm::zip(*pattern->getDescribedTemplateParams(), arguments->asArray()))
      for (const int mention : mentionsOf(ast, parameter->getName(), span)) {
        const auto value = spell(ast, argument);
        if (!value || parameter->isParameterPack())
          return false;
        edits.push_back({ast.tokens.span(mention), *value});
      }
  }
  return true;
}

Span wholeStatement(const Ast &ast, const Site &site) {
  const Tokens &tokens = ast.tokens;
  TokenRange range = tokens.within(site.span);
  while (isCudaKeyword(tokens[range.first - 1]) || tokens[range.first - 1].starts_with("#pragma unroll"))
    --range.first;
  const bool endsBlock = tokens[range.last] == "}" && !isa<Expr>(site.node);
  if (tokens[range.last] != ";" && !endsBlock && tokens[range.last + 1] == ";")
    ++range.last;
  return tokens.span(range);
}

std::optional<Span> writtenSpanOf(Ast &ast, const Stmt *node) {
  const std::optional<Span> span = ast.spanOf(node->getSourceRange());
  if (isa<Expr>(node) || ast.offsetOf(node->getBeginLoc()) == noOffset)
    return span;
  // An instantiation lacks the branch that `if constexpr` discards, so a statement's end is the template's.
  const Site *site = ast.index().siteAround(ast.offsetOf(node->getBeginLoc()));
  if (site != nullptr && site->node->getStmtClass() == node->getStmtClass())
    return wholeStatement(ast, *site);
  return span ? std::optional(wholeStatement(ast, {node, *span})) : span;
}

Edits keepChosenBranch(Ast &ast, const IfStmt *choice) {
  const std::optional<Span> whole = choice->isConstexpr() ? writtenSpanOf(ast, choice) : std::nullopt;
  if (!whole)
    return {};
  const Stmt *chosen = choice->getNondiscardedCase(ast.context).value_or(nullptr);
  const std::optional<Span> span = chosen != nullptr ? writtenSpanOf(ast, chosen) : std::nullopt;
  if (!span)
    return {{*whole, ";"}};
  const Span kept = wholeStatement(ast, {chosen, *span});
  return {erase({whole->begin, kept.begin}), erase({kept.end, whole->end})};
}

Edit eraseItemAround(const Ast &ast, Span span) {
  const Tokens &tokens = ast.tokens;
  TokenRange item = tokens.within(span);
  while (tokens.is(item.first - 1, TokenKind::Word))
    --item.first;
  if (tokens[item.last + 1] == "...")
    ++item.last;
  return tokens.eraseItem(item);
}

namespace {

/// One of several, as `*b = a` in `int *b = a, c;`.
void eraseDeclarator(const Ast &ast, const Decl *declaration, Edits &edits) {
  const Tokens &tokens = ast.tokens;
  int first = ast.tokenAt(declaration->getLocation());
  const int last = ast.tokenAt(declaration->getEndLoc());
  while (isOneOf(tokens[first - 1], {"*", "&", "&&"}))
    --first;
  if (last >= first && tokens[last + 1] == ",")
    edits.push_back(erase(tokens.span(first, last + 1)));
  else if (last >= first && tokens[first - 1] == ",")
    edits.push_back(erase(tokens.span(first - 1, last)));
}

} // namespace

Edits eraseDeclarations(Ast &ast, const Decl *declaration) {
  Edits edits;
  for (const Decl *each : unwrapped(declaration)->redecls()) {
    const Offset at = ast.offsetOf(each->getLocation());
    if (at == noOffset)
      continue;
    if (each->getParentFunctionOrMethod() != nullptr) {
      const Site *statement = ast.index().statementAround(at);
      if (const auto *declares = statement != nullptr ? dyn_cast<DeclStmt>(statement->node) : nullptr;
          declares != nullptr && declares->isSingleDecl())
        edits.push_back(erase(wholeStatement(ast, *statement)));
      else if (declares != nullptr && isa<VarDecl>(each))
        eraseDeclarator(ast, each, edits);
    } else if (const Unit *unit = ast.unitAt(at); unit != nullptr && unit->declarations.size() == 1 &&
                                                  unwrapped(unit->declarations.front()) == each) {
      edits.push_back(erase(unit->span));
    }
  }
  return edits;
}

Edits eraseCopiedDeclarations(Ast &ast, const Decl *declaration) {
  Edits edits = eraseDeclarations(ast, declaration);
  for (Edit &edit : edits)
    edit.copiedFrom = edit.span.begin;
  return edits;
}

Edits eraseInitialisers(Ast &ast, const CXXRecordDecl *record,
                        llvm::function_ref<bool(const CXXCtorInitializer &)> chosen) {
  Edits edits;
  for (const Decl *member : record->decls())
    if (const auto *constructor = dyn_cast<CXXConstructorDecl>(unwrapped(member));
        constructor != nullptr && constructor->getDefinition() != nullptr)
      for (const CXXCtorInitializer *initialiser :
           cast<CXXConstructorDecl>(constructor->getDefinition())->inits())
        if (const auto span = ast.spanOf(initialiser->getSourceRange());
            span && initialiser->isWritten() && chosen(*initialiser))
          edits.push_back(eraseItemAround(ast, *span));
  return edits;
}

TokenRange parameterList(const Ast &ast, const FunctionDecl *function) {
  const FunctionTypeLoc type = function->getFunctionTypeLoc();
  const int open = type ? ast.tokenAt(type.getLParenLoc()) : -1;
  return ast.tokens[open] == "(" ? TokenRange{open, ast.tokens.partner(open)} : TokenRange{-1, -1};
}

bool isEntryPoint(Ast &ast, const FunctionDecl *function) {
  return function != nullptr && function->getIdentifier() != nullptr && !function->isMain() &&
         !function->isTemplated() && parameterList(ast, function).first >= 0 &&
         mentionsOf(ast, function->getName()).size() == 1 && ast.index().usesOf(function).empty();
}

Edit appendParameter(const Ast &ast, const FunctionDecl *function, const std::string &declaration) {
  const TokenRange list = parameterList(ast, function);
  if (function->param_empty())
    return {{ast.tokens.span(list.first).end, ast.tokens.span(list.last).begin}, declaration};
  return insert(ast.tokens.span(list.last).begin, ", " + declaration);
}

void addInOrder(Ast &ast, const Edits &edits, Offset place, llvm::ArrayRef<const NamedDecl *> tags,
                Candidates &candidates) {
  const Unit *user = ast.outermostUnitAt(place);
  std::map<Offset, const Unit *> later;
  std::string announcements;
  llvm::SmallVector<const NamedDecl *> pending(tags);
  // Bounds the walk where declarations use one another without end.
  constexpr std::size_t mostPending = 100;
  while (user != nullptr && !pending.empty() && pending.size() < mostPending) {
    const NamedDecl *tag = pending.pop_back_val();
    if (const auto *instance = dyn_cast<ClassTemplateSpecializationDecl>(tag)) {
      collectTags(instance->getTemplateArgs().asArray(), pending);
      tag = instance->getSpecializedTemplate();
    }
    const Unit *unit = ast.outermostUnitAt(ast.offsetOf(tag->getCanonicalDecl()->getLocation()));
    if (unit == nullptr || unit->span.begin <= user->span.begin ||
        !later.emplace(unit->span.begin, unit).second)
      continue;
    if (const auto *record = dyn_cast<CXXRecordDecl>(unwrapped(tag));
        record != nullptr && record->getIdentifier() != nullptr)
      announcements += formatted(
          "{}{} {};\n",
          ast.textOf({unit->span.begin, std::max(unit->span.begin, ast.offsetOf(record->getBeginLoc()))}),
          record->getKindName(), record->getName());
  }
  if (later.empty()) {
    candidates.push_back({edits});
    return;
  }
  Edits raised = edits;
  Edit above = insert(user->span.begin, "");
  for (const Unit *unit : llvm::make_second_range(later)) {
    above.text += textWith(ast, unit->span, edits) + "\n";
    raised.push_back(erase(unit->span));
  }
  above.copiedFrom = later.begin()->first;
  raised.push_back(above);
  Edits lowered = edits;
  lowered.push_back(erase(user->span));
  lowered.push_back({{later.rbegin()->second->span.end, later.rbegin()->second->span.end},
                     "\n" + textWith(ast, user->span, edits),
                     EditKind::Plain,
                     user->span.begin});
  Edits announced = edits;
  announced.push_back(insert(user->span.begin, announcements));
  llvm::append_range(candidates, Candidates{{raised}, {lowered}, {announced}});
}

} // namespace cushrink
