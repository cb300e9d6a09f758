#pragma once

#include "cushrink/language/language.h"

/// A Python file that defines Triton kernels and compiles one. Its passes are Python too, and run in the
/// interpreter that has the user's Triton.
namespace cushrink {

extern const Lexer pythonLexer;

/// `environment` is as for an `Invocation`.
SharedLanguage tritonLanguage(const fs::path &python = "python3", const Words &environment = {});

} // namespace cushrink
