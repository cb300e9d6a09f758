// Before:  template <class _Tp> __global__ void DeviceReduceKernel(_Tp *__first);
// After:   template <class T> __global__ void kernel(T *a);
// All at once first; a name can be the trigger, so then one at a time.

#include "../rewrite.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/StringSet.h>

namespace cushrink::passes {
namespace {

using namespace clang;

/// The names to choose from, separated by spaces. After the last, the first comes again with a number.
StringRef namesFor(const Ast &ast, const Decl *declaration) {
  if (isa<FunctionDecl>(declaration))
    return ast.isMarked(declaration, "__global__") ? "kernel" : "f g h";
  if (isa<NonTypeTemplateParmDecl>(declaration))
    return "N M";
  if (declaration->isTemplateParameter())
    return "T U V";
  if (isa<EnumConstantDecl>(declaration))
    return "X Y Z";
  if (isa<TypeDecl, ConceptDecl>(declaration))
    return "A B C D E F G H";
  if (isa<NamespaceDecl, NamespaceAliasDecl>(declaration))
    return "ns";
  return isa<LabelDecl>(declaration) ? "label" : "a b c d e i j k m n p q r s t u v w";
}

std::string takeName(StringRef choices, llvm::StringSet<> &taken) {
  for (const StringRef choice : llvm::split(choices, ' '))
    if (taken.insert(choice).second)
      return choice.str();
  for (int number = 2;; ++number)
    if (const std::string name = formatted("{}{}", choices.split(' ').first, number);
        taken.insert(name).second)
      return name;
}

/// Where a name means something of the prelude's, as the `x` of `threadIdx.x` does.
std::set<int> foreignTokens(Ast &ast) {
  std::set<int> foreign;
  for (const Site &site : ast.index().sites) {
    const auto *member = dyn_cast<MemberExpr>(site.node);
    const auto *name = dyn_cast<DeclRefExpr>(site.node);
    if (member != nullptr && ast.offsetOf(member->getMemberDecl()->getLocation()) == noOffset)
      foreign.insert(ast.tokenAt(member->getMemberLoc()));
    if (name != nullptr && ast.offsetOf(name->getDecl()->getLocation()) == noOffset)
      foreign.insert(ast.tokenAt(name->getLocation()));
  }
  return foreign;
}

} // namespace

Candidates rename(Ast &ast) {
  const Tokens &tokens = ast.tokens;
  llvm::MapVector<StringRef, StringRef> choices;
  const auto declare = [&](const NamedDecl *named) {
    if (named != nullptr && named->getIdentifier() != nullptr && named->getName() != "main" &&
        !isa<TemplateDecl, UsingDecl>(named))
      choices.insert({named->getName(), namesFor(ast, named)});
  };
  for (const Decl *declaration : ast.index().declarations) {
    declare(dyn_cast<NamedDecl>(declaration));
    if (isa<ConceptDecl, TemplateTemplateParmDecl>(declaration) &&
        cast<NamedDecl>(declaration)->getIdentifier() != nullptr)
      choices.insert({cast<NamedDecl>(declaration)->getName(), namesFor(ast, declaration)});
  }
  for (const Site &site : ast.index().sites)
    if (const auto *label = dyn_cast<LabelStmt>(site.node))
      declare(label->getDecl());

  const std::set<int> foreign = foreignTokens(ast);
  llvm::StringSet<> takenAtOnce;
  takenAtOnce.insert_range(ast.clues.avoidedNames);
  llvm::StringSet<> takenSingly = takenAtOnce;
  for (int at = 0; at < tokens.size(); ++at) {
    takenSingly.insert(tokens[at]);
    if (!choices.contains(tokens[at]))
      takenAtOnce.insert(tokens[at]);
  }
  Candidates candidates(1);
  for (const auto &[name, choice] : choices) {
    const std::string together = takeName(choice, takenAtOnce);
    const std::string alone = takeName(choice, takenSingly);
    candidates.emplace_back();
    for (const int at : ast.index().tokensSpelling(name)) {
      if (foreign.contains(at))
        continue;
      candidates.front().edits.push_back({tokens.span(at), together});
      candidates.back().edits.push_back({tokens.span(at), alone});
    }
  }
  llvm::erase_if(candidates, [](const Candidate &candidate) { return candidate.edits.empty(); });
  return candidates;
}

} // namespace cushrink::passes
