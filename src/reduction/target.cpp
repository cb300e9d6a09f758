#include "cushrink/reduction/target.h"

#include "cushrink/syntax/units.h"

namespace cushrink {

std::size_t Repro::tokens() const { return countTokens(text, command.inputs, language->traits.lexer); }

} // namespace cushrink
