#pragma once

#include "index.h"

namespace cushrink {

/// A class, function, variable or alias template as written, or a partial specialisation.
struct Template {
  /// The class, function, variable or alias inside.
  const clang::NamedDecl *pattern;
  const clang::TemplateParameterList *parameters;
  /// The values of the parameters in each instantiation that is used.
  std::vector<llvm::ArrayRef<clang::TemplateArgument>> instances;
  bool isPartial;
};

/// Each template once, however often it is declared.
std::vector<Template> templatesOf(Ast &ast);

/// The parameters of a written template or partial specialisation; null for anything else.
const clang::TemplateParameterList *templateParametersOf(const clang::Decl *pattern);

} // namespace cushrink
