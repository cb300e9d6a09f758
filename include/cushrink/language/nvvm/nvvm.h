#pragma once

#include "cushrink/language/language.h"

namespace cushrink {

extern const Lexer irLexer;

/// NVVM IR, as text. It reads IR that LLVM's own reader refuses, and keeps whichever dialect it is given.
SharedLanguage nvvmLanguage();

} // namespace cushrink
