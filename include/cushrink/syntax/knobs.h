#pragma once

#include "cushrink/syntax/edit.h"
#include "cushrink/syntax/tokens.h"

/// A knob is a number that may say how much code the compiler generates: a loop's bound, an unroll count, a
/// template's argument.
namespace cushrink {

/// At most `most` of them, the likeliest first.
std::vector<std::uint64_t> knobsIn(const Tokens &tokens, std::size_t most);
/// Changes the number wherever it stands, so that an array stays as long as the loop over it.
Edits turnKnob(const Tokens &tokens, std::uint64_t knob, std::uint64_t value);

} // namespace cushrink
