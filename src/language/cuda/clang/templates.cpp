#include "templates.h"

namespace cushrink {

using namespace clang;

const TemplateParameterList *templateParametersOf(const Decl *pattern) {
  if (const auto *alias = dyn_cast<TypeAliasDecl>(pattern))
    return alias->getDescribedAliasTemplate() != nullptr
               ? alias->getDescribedAliasTemplate()->getTemplateParameters()
               : nullptr;
  if (const auto *constraint = dyn_cast<ConceptDecl>(pattern))
    return constraint->getTemplateParameters();
  return pattern->getDescribedTemplateParams();
}

std::vector<Template> templatesOf(Ast &ast) {
  std::vector<Template> found;
  for (const Decl *declaration : ast.index().declarations) {
    const TemplateParameterList *parameters = templateParametersOf(declaration);
    if (parameters == nullptr || declaration->getPreviousDecl() != nullptr ||
        ast.unitOf(declaration) == nullptr)
      continue;
    Template generic{
        cast<NamedDecl>(declaration),
        parameters,
        {},
        isa<ClassTemplatePartialSpecializationDecl, VarTemplatePartialSpecializationDecl>(declaration)};
    for (const Decl *instance : ast.index().instancesOf(declaration)) {
      const TemplateArgumentList *arguments = nullptr;
      if (const auto *record = dyn_cast<ClassTemplateSpecializationDecl>(instance))
        arguments = &record->getTemplateInstantiationArgs();
      else if (const auto *variable = dyn_cast<VarTemplateSpecializationDecl>(instance))
        arguments = &variable->getTemplateInstantiationArgs();
      else if (const auto *function = dyn_cast<FunctionDecl>(instance);
               function != nullptr && (function->isReferenced() || function->isDefined()))
        arguments = function->getTemplateSpecializationArgs();
      if (arguments != nullptr && arguments->size() == parameters->size())
        generic.instances.push_back(arguments->asArray());
    }
    found.push_back(generic);
  }
  return found;
}

} // namespace cushrink
