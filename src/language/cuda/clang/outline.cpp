// Cuts a text into units. Clang says where each declaration is; the tokens say how far its text reaches.

#include "ast.h"

namespace cushrink {
namespace {

using namespace clang;

class Outliner {
public:
  explicit Outliner(const Ast &ast) : ast_(ast), tokens_(ast.tokens) {}

  /// Adds the units of a scope whose text is the tokens from `next` up to `end`.
  void addScope(const DeclContext *scope, int parent, int next, int end) {
    int previous = -1;
    for (const Decl *declaration : scope->decls()) {
      const auto span = hasOwnText(declaration) ? ast_.spanOf(declaration->getSourceRange()) : std::nullopt;
      if (!span)
        continue;
      const TokenRange range = tokens_.within(*span);
      if (range.first < next || range.first >= end) {
        if (previous >= 0 && range.first < next)
          units_[previous].declarations.push_back(declaration);
        continue;
      }
      next = addLeftovers(parent, next, range.first);
      if (isa<AccessSpecDecl>(declaration)) {
        next = range.last + 1;
        continue;
      }
      const int last = std::min(lastTokenOf(declaration, range.last), end - 1);
      previous = static_cast<int>(units_.size());
      units_.push_back({tokens_.span(next, last), {}, parent, {declaration}});
      addInside(declaration, previous);
      next = last + 1;
    }
    addLeftovers(parent, next, end);
  }

  std::vector<Unit> take() { return std::move(units_); }

private:
  static bool hasOwnText(const Decl *declaration) {
    const auto *tag = dyn_cast<TagDecl>(declaration);
    const bool mentionedInPassing = tag != nullptr && !tag->isFreeStanding() &&
                                    !tag->isThisDeclarationADefinition() &&
                                    !isa<ClassTemplateSpecializationDecl>(tag);
    const auto *record = dyn_cast<RecordDecl>(declaration);
    return !mentionedInPassing &&
           (!declaration->isImplicit() || (record != nullptr && record->isAnonymousStructOrUnion())) &&
           (!isGenerated(declaration) || tag != nullptr);
  }

  /// A pragma that is about the next declaration belongs to it; other directives belong to none.
  bool standsAlone(int at) const {
    return tokens_.is(at, TokenKind::Directive) &&
           !containsAny(tokens_[at], {"nv_exec_check_disable", "hd_warning_disable"});
  }

  /// Makes units of the whole declarations that Clang has no node for. Returns where the next one starts.
  int addLeftovers(int parent, int next, int end) {
    for (int at = next; at < end; at = tokens_.after(at)) {
      if (tokens_[at] == ";" ||
          (tokens_[at] == "{" && tokens_[tokens_.after(at)] != ";" && tokens_.after(at) <= end))
        units_.push_back({tokens_.span(next, tokens_.after(at) - 1), {}, parent, {}});
      else if (at != next || !standsAlone(at))
        continue;
      next = tokens_.after(at);
    }
    return next;
  }

  int lastTokenOf(const Decl *declaration, int last) const {
    if (const auto *linkage = dyn_cast<LinkageSpecDecl>(declaration);
        linkage != nullptr && !linkage->hasBraces() && !linkage->decls_empty())
      declaration = *linkage->decls_begin();
    const auto *function = dyn_cast<FunctionDecl>(unwrapped(declaration));
    if (tokens_[last] == "}" && (function != nullptr || isa<NamespaceDecl, LinkageSpecDecl>(declaration)))
      return last;
    while (last < tokens_.size() && tokens_[last] != ";") {
      if (function != nullptr && tokens_[last] == "{" &&
          !isOneOf(tokens_[tokens_.after(last)], {",", "{", ";"}))
        return tokens_.after(last) - 1;
      last = tokens_.after(last);
    }
    return last;
  }

  void addInside(const Decl *declaration, int unit) {
    declaration = unwrapped(declaration);
    int close = -1;
    if (const auto *space = dyn_cast<NamespaceDecl>(declaration))
      close = ast_.tokenAt(space->getRBraceLoc());
    else if (const auto *linkage = dyn_cast<LinkageSpecDecl>(declaration);
             linkage != nullptr && linkage->hasBraces())
      close = ast_.tokenAt(linkage->getRBraceLoc());
    else if (linkage != nullptr)
      units_[unit].declarations.assign(linkage->decls_begin(), linkage->decls_end());
    else if (const auto *record = dyn_cast<CXXRecordDecl>(declaration);
             record != nullptr && !isGenerated(record))
      close = ast_.tokenAt(record->getBraceRange().getEnd());
    const int open = tokens_.partner(close);
    if (open < 0 || open > close)
      return;
    units_[unit].inside = {tokens_.span(open).end, tokens_.span(close).begin};
    // `namespace a::b { }` is two namespaces with one pair of braces.
    const auto *scope = cast<DeclContext>(declaration);
    while (!scope->decls_empty() && isa<NamespaceDecl>(*scope->decls_begin()) &&
           cast<NamespaceDecl>(*scope->decls_begin())->isNested()) {
      units_[unit].declarations.push_back(*scope->decls_begin());
      scope = cast<NamespaceDecl>(*scope->decls_begin());
    }
    addScope(scope, unit, open + 1, close);
  }

  const Ast &ast_;
  const Tokens &tokens_;
  std::vector<Unit> units_;
};

/// The names whose mention can make a declaration at namespace scope matter.
void addNames(const Decl *declaration, Words &names) {
  declaration = unwrapped(declaration);
  // A member defined outside its class goes with the class.
  while (declaration->getDeclContext()->isRecord())
    declaration = cast<Decl>(declaration->getDeclContext());
  if (const auto *enumeration = dyn_cast<EnumDecl>(declaration))
    for (const EnumConstantDecl *enumerator : enumeration->enumerators())
      names.push_back(enumerator->getNameAsString());
  if (const auto *directive = dyn_cast<UsingDirectiveDecl>(declaration))
    declaration = directive->getNominatedNamespace();
  const auto *named = dyn_cast<NamedDecl>(declaration);
  if (named == nullptr)
    return;
  if (named->getIdentifier() != nullptr) {
    names.push_back(named->getNameAsString());
  } else if (const TemplateDecl *guided = named->getDeclName().getCXXDeductionGuideTemplate()) {
    names.push_back(guided->getNameAsString());
  } else if (const auto *function = dyn_cast<FunctionDecl>(named)) {
    // An operator goes with the types that it is for.
    const std::vector<StringRef> words = wordsIn(names.emplace_back(function->getNameAsString()));
    if (words.size() > 1) {
      names.back() = words[1].str();
      return;
    }
    for (const ParmVarDecl *parameter : function->parameters()) {
      const QualType type = parameter->getType().getNonReferenceType();
      const auto *generic = type->getAs<TemplateSpecializationType>();
      const NamedDecl *tag = generic != nullptr ? generic->getTemplateName().getAsTemplateDecl()
                                                : static_cast<NamedDecl *>(type->getAsTagDecl());
      if (tag != nullptr)
        names.push_back(tag->getNameAsString());
    }
  }
}

} // namespace

bool Unit::isNamespace() const {
  return !declarations.empty() && isa<NamespaceDecl, LinkageSpecDecl>(declarations.front());
}

std::vector<Unit> outline(const Ast &ast) {
  Outliner outliner(ast);
  outliner.addScope(ast.context.getTranslationUnitDecl(), -1, 0, ast.tokens.size());
  return outliner.take();
}

std::vector<Declared> namespaceOutlineOf(Ast &ast) {
  std::vector<Declared> all;
  std::vector<int> placeOf;
  for (const Unit &unit : ast.units()) {
    placeOf.push_back(static_cast<int>(all.size()));
    if (unit.parent >= 0 && !ast.units()[unit.parent].isNamespace())
      continue;
    Declared declared{unit.span,
                      unit.isNamespace() ? unit.inside : Span(),
                      unit.parent >= 0 ? placeOf[unit.parent] : -1,
                      {}};
    for (const Decl *declaration : unit.declarations)
      addNames(declaration, declared.names);
    // What has no name, such as a static_assert, gets one that no code can mention.
    if (declared.names.empty() && !unit.isNamespace())
      declared.names.emplace_back("-");
    all.push_back(declared);
  }
  return all;
}

} // namespace cushrink
