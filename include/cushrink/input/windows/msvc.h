#pragma once

#include "cushrink/syntax/edit.h"
#include "cushrink/syntax/tokens.h"

namespace cushrink {

/// Respells what cl.exe's preprocessor leaves, for a front end in GNU mode.
Edits translateMsvc(const Tokens &tokens, bool hasCxx20 = false);

} // namespace cushrink
