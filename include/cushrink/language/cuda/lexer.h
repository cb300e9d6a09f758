#pragma once

#include "cushrink/syntax/lexer.h"

namespace cushrink {

/// C++ tokens. A directive is one token, and so is the `<<<` of a launch; `>>` is two, since it mostly closes
/// two template argument lists. The size of a text counts C++'s own tokens, those of directives included.
extern const Lexer cudaLexer;

} // namespace cushrink
