#include "ast.h"

#include "graph.h"
#include "index.h"

#include <clang/AST/DeclFriend.h>

namespace cushrink {

using namespace clang;

Ast::Ast(ASTContext &context, const Tokens &tokens, Offset base, Clues clues, std::vector<Span> hidden,
         std::vector<std::pair<Flaw, Offset>> flaws)
    : context(context), tokens(tokens), clues(std::move(clues)), hidden(std::move(hidden)),
      flaws(std::move(flaws)) {
  const SourceManager &sources = context.getSourceManager();
  base_ = sources.getLocForStartOfFile(sources.getMainFileID()).getRawEncoding() + base;
}

Ast::~Ast() = default;

Offset Ast::offsetOf(SourceLocation location) const {
  if (location.isMacroID())
    location = context.getSourceManager().getFileLoc(location);
  const Offset offset = location.getRawEncoding() - base_;
  return offset < tokens.text().size() ? offset : noOffset;
}

StringRef Ast::prelude() const {
  const SourceManager &sources = context.getSourceManager();
  const FileID file = sources.getMainFileID();
  return sources.getBufferData(file).take_front(base_ - sources.getLocForStartOfFile(file).getRawEncoding());
}

int Ast::tokenAt(SourceLocation location) const {
  const Offset offset = offsetOf(location);
  return offset == noOffset ? -1 : tokens.indexAt(offset);
}

std::optional<Span> Ast::spanOf(SourceRange range) const {
  const SourceManager &sources = context.getSourceManager();
  const bool inOneArgument =
      sources.isMacroArgExpansion(range.getBegin()) && sources.isMacroArgExpansion(range.getEnd());
  if (!inOneArgument && (range.getBegin().isMacroID() || range.getEnd().isMacroID()))
    range = sources.getExpansionRange(range).getAsRange();
  const int first = tokenAt(range.getBegin());
  const int last = tokenAt(range.getEnd());
  return first >= 0 && last >= first ? std::optional(tokens.span(first, last)) : std::nullopt;
}

const std::vector<Unit> &Ast::units() {
  if (!units_)
    units_ = outline(*this);
  return *units_;
}

const Unit *Ast::unitAt(Offset offset) {
  const std::vector<Unit> &all = units();
  auto index = llvm::partition_point(all, [&](const Unit &unit) { return unit.span.begin <= offset; }) -
               all.begin() - 1;
  while (index >= 0 && !all[index].span.contains(offset))
    index = all[index].parent;
  return index >= 0 ? &all[index] : nullptr;
}

const Unit *Ast::outermostUnitAt(Offset offset) {
  const Unit *unit = unitAt(offset);
  while (unit != nullptr && unit->parent >= 0 && !units()[unit->parent].isNamespace())
    unit = &units()[unit->parent];
  return unit;
}

std::optional<Span> Ast::blockOf(const FunctionDecl *function) const {
  return function->getBody() != nullptr ? spanOf(function->getBody()->getSourceRange()) : std::nullopt;
}

std::optional<Span> Ast::bodyOf(const FunctionDecl *function) const {
  if (!function->doesThisDeclarationHaveABody() || function->isDefaulted())
    return std::nullopt;
  std::optional<Span> body = blockOf(function);
  if (body && isa<CXXConstructorDecl>(function)) {
    int at = tokenAt(function->getLocation());
    const int brace = tokens.indexAt(body->begin);
    while (at >= 0 && at < brace && tokens[at] != ":")
      at = tokens.after(at);
    body->begin = std::min(body->begin, tokens.span(std::max(at, 0)).begin);
  }
  return body;
}

std::optional<Span> Ast::bodyOf(const CXXRecordDecl *record) const {
  std::optional<Span> body =
      record->isThisDeclarationADefinition() ? spanOf(record->getBraceRange()) : std::nullopt;
  if (body) {
    int at = tokenAt(record->getLocation());
    const int brace = tokens.indexAt(body->begin);
    while (at >= 0 && at < brace && !isOneOf(tokens[at], {":", "final"}))
      at = std::max(tokens.after(at), tokens.angleEnd(at) + 1);
    body->begin = std::min(body->begin, tokens.span(std::max(at, 0)).begin);
    // An attribute after the brace cannot stay on a bare declaration.
    for (at = tokens.indexAt(body->end); tokens[at] == "__attribute__" && tokens.opens(at + 1);
         at = tokens.after(at + 1))
      body->end = tokens.span(tokens.partner(at + 1)).end;
  }
  return body;
}

bool Ast::isMarked(const Decl *declaration, StringRef keyword) const {
  for (int at = tokenAt(declaration->getLocation()); at >= 0 && !isOneOf(tokens[at], {";", "{", "}"});
       at = (tokens[at] == ")" ? tokens.partner(at) : at) - 1)
    if (tokens[at] == keyword)
      return true;
  return false;
}

const Index &Ast::index() {
  if (!index_)
    index_ = std::make_unique<Index>(*this);
  return *index_;
}

GraphBuilder &Ast::graph() {
  if (!graph_)
    graph_ = std::make_unique<GraphBuilder>(*this);
  return *graph_;
}

const Decl *unwrapped(const Decl *declaration) {
  if (const auto *friendship = dyn_cast<FriendDecl>(declaration);
      friendship != nullptr && friendship->getFriendDecl() != nullptr)
    declaration = friendship->getFriendDecl();
  if (const auto *generic = dyn_cast<TemplateDecl>(declaration);
      generic != nullptr && generic->getTemplatedDecl() != nullptr)
    declaration = generic->getTemplatedDecl();
  return declaration;
}

bool isGenerated(const Decl *declaration) {
  if (const auto *function = dyn_cast<FunctionDecl>(declaration))
    return function->isImplicit() || function->isTemplateInstantiation();
  if (const auto *record = dyn_cast<ClassTemplateSpecializationDecl>(declaration))
    return record->getSpecializationKind() != TSK_ExplicitSpecialization;
  if (const auto *variable = dyn_cast<VarTemplateSpecializationDecl>(declaration))
    return variable->getSpecializationKind() != TSK_ExplicitSpecialization;
  return false;
}

void collectTags(QualType type, llvm::SmallVectorImpl<const NamedDecl *> &found) {
  if (type.isNull())
    return;
  const Type *canonical = type.getCanonicalType().getTypePtr();
  if (const auto *tag = dyn_cast<TagType>(canonical)) {
    found.push_back(tag->getDecl());
  } else if (const auto *function = dyn_cast<FunctionProtoType>(canonical)) {
    collectTags(function->getReturnType(), found);
    for (const QualType parameter : function->getParamTypes())
      collectTags(parameter, found);
  } else if (const auto *array = dyn_cast<ArrayType>(canonical)) {
    collectTags(array->getElementType(), found);
  } else {
    collectTags(canonical->getPointeeType(), found);
  }
}

void collectTags(llvm::ArrayRef<TemplateArgument> arguments,
                 llvm::SmallVectorImpl<const NamedDecl *> &found) {
  for (const TemplateArgument &argument : arguments) {
    if (argument.getKind() == TemplateArgument::Type)
      collectTags(argument.getAsType(), found);
    else if (argument.getKind() == TemplateArgument::Pack)
      collectTags(argument.pack_elements(), found);
    else if (argument.getKind() == TemplateArgument::Integral)
      collectTags(argument.getIntegralType(), found);
    else if (argument.getKind() == TemplateArgument::Declaration)
      found.push_back(argument.getAsDecl());
    else if (argument.getKind() == TemplateArgument::Template &&
             argument.getAsTemplate().getAsTemplateDecl() != nullptr)
      found.push_back(argument.getAsTemplate().getAsTemplateDecl());
  }
}

} // namespace cushrink
