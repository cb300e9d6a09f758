// Before:  struct Tag {};  struct Mark {};  struct Id { long v; };    f(Mark m, Id id) { id.v; }
// After:   struct Tag {};                                             f(Tag m, long id) { id; }
// Every use of a class is sent to another type, so that its declaration dies.

#include "../rewrite.h"

namespace cushrink::passes {
namespace {

using namespace clang;

/// Replaces each mention of the class, with its template arguments unless `keepsArguments`.
Edits redirect(Ast &ast, const TagDecl *tag, bool keepsArguments,
               llvm::function_ref<std::string(int)> replacement) {
  const Tokens &tokens = ast.tokens;
  Edits edits = eraseDeclarations(ast, tag);
  const std::size_t erased = edits.size();
  for (const int name : erased != 0 ? mentionsOf(ast, tag->getName()) : std::vector<int>()) {
    const Span span = tokens.span(name, keepsArguments ? name : std::max(name, tokens.angleEnd(name + 1)));
    if (llvm::none_of(edits, [&](const Edit &edit) { return edit.span.contains(span); }))
      edits.push_back({span, replacement(name)});
  }
  return edits.size() > erased ? edits : Edits();
}

/// The types that the class only wraps: its bases and its one field.
void addWrapped(Ast &ast, const CXXRecordDecl *record, Candidates &candidates) {
  const auto add = [&](QualType type, const FieldDecl *field) {
    const std::string name = spell(ast, type);
    Edits edits =
        name.empty() ? Edits() : redirect(ast, record, false, [&](int) { return std::string(name); });
    for (const Use &use :
         field != nullptr && !edits.empty() ? ast.index().usesOf(field) : llvm::ArrayRef<Use>()) {
      const int member = ast.tokens.indexAt(use.name);
      if (ast.tokens[member - 1] == "->")
        edits.push_back(insert(use.whole.begin, "*"));
      if (isOneOf(ast.tokens[member - 1], {".", "->"}))
        edits.push_back(erase(ast.tokens.span(member - 1, member)));
    }
    candidates.push_back({edits});
  };
  const auto instances = ast.index().instancesOf(record);
  const auto *instance = instances.empty() ? nullptr : dyn_cast<CXXRecordDecl>(instances.back());
  if (instance == nullptr || !instance->hasDefinition())
    return;
  for (const CXXBaseSpecifier &base : instance->bases())
    add(base.getType(), nullptr);
  if (llvm::hasSingleElement(instance->fields()))
    add(instance->field_begin()->getType(), *instance->field_begin());
}

unsigned arityOf(const TagDecl *tag) {
  return tag->getDescribedTemplateParams() != nullptr ? tag->getDescribedTemplateParams()->size() : 0;
}

} // namespace

Candidates replaceClasses(Ast &ast) {
  constexpr std::ptrdiff_t neighbours = 3;
  const Tokens &tokens = ast.tokens;
  std::vector<const TagDecl *> tags;
  for (const Decl *declaration : ast.index().declarations)
    if (const auto *tag = dyn_cast<TagDecl>(declaration);
        tag != nullptr && tag->getIdentifier() != nullptr && !isa<ClassTemplateSpecializationDecl>(tag) &&
        tag == (tag->getDefinition() != nullptr ? tag->getDefinition() : tag->getFirstDecl()))
      tags.push_back(tag);
  Candidates candidates;
  for (std::ptrdiff_t at = std::ssize(tags); at-- > 0;) {
    const TagDecl *tag = tags[at];
    candidates.push_back({redirect(ast, tag, false, [](int) { return "int"; })});
    if (const auto *record = dyn_cast<CXXRecordDecl>(tag))
      addWrapped(ast, record, candidates);
    if (arityOf(tag) > 0)
      candidates.push_back({redirect(ast, tag, false, [&](int name) {
        const std::vector<TokenRange> arguments = tokens.items(name + 1, tokens.angleEnd(name + 1));
        return arguments.empty() ? "int" : ast.textOf(tokens.span(arguments.front())).str();
      })});
    for (std::ptrdiff_t other = std::min(at + 1, std::ssize(tags) - 1);
         other >= std::max<std::ptrdiff_t>(at - neighbours, 0); --other)
      if (other != at && (arityOf(tags[other]) == arityOf(tag) || arityOf(tags[other]) == 0))
        candidates.push_back({redirect(ast, tag, arityOf(tags[other]) != 0,
                                       [&](int) { return tags[other]->getNameAsString(); })});
  }
  llvm::erase_if(candidates, [](const Candidate &candidate) { return candidate.edits.empty(); });
  return candidates;
}

} // namespace cushrink::passes
