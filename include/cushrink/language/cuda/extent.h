#pragma once

#include "cushrink/syntax/tokens.h"

namespace cushrink {

/// The innermost declaration at namespace or class scope that holds the token, as far as brackets show it.
TokenRange declarationAround(const Tokens &tokens, int token);

} // namespace cushrink
