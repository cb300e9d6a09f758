#pragma once

#include "cushrink/language/language.h"

namespace cushrink {

/// The text with its own copy of what it uses of the standard library in the prelude, under another
/// namespace, so that this can be reduced too. Empty if it uses none.
std::optional<Source> withOwnLibrary(const Source &source, const Language &language);

} // namespace cushrink
