#pragma once

#include "cushrink/syntax/tokens.h"

namespace cushrink::passes {

/// The one pass that suits every language.
Candidates removeComments(const Tokens &tokens);

} // namespace cushrink::passes
