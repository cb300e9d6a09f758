#pragma once

#include "cushrink/language/language.h"

namespace cushrink {

extern const Lexer ptxLexer;

SharedLanguage ptxLanguage();

} // namespace cushrink
