#pragma once

#include "cushrink/syntax/edit.h"
#include "cushrink/syntax/tokens.h"

/// A knob is a number that may say how much code the compiler generates: a loop's bound, an unroll count, a
/// template's argument. The one that a slow compile is known to grow with is marked, by a spelling of its
/// value that nobody uses, so that it can be found again after any edit.
namespace cushrink {

/// At most `most` of them, the likeliest first.
std::vector<std::uint64_t> knobsIn(const Tokens &tokens, std::size_t most);
/// Changes the number wherever it stands, so that an array stays as long as the loop over it.
Edits turnKnob(const Tokens &tokens, std::uint64_t knob, std::uint64_t value);

std::string markedSpelling(std::uint64_t knob);
Edits markKnob(const Tokens &tokens, std::uint64_t knob, std::uint64_t value);
/// The distinct values of the marked numbers.
std::vector<std::uint64_t> markedKnobs(const Tokens &tokens);
/// Sets the marked numbers, which are then no longer marked. A compiler unrolls a loop only so far, so the
/// loops that they bound can also be doubled, again and again, by a macro.
std::string withMarkedKnobAt(const Tokens &tokens, std::uint64_t value, unsigned doublings = 0);
/// Doubles all of the code, again and again, by a macro that gives each copy a namespace.
std::string withCopies(const Tokens &tokens, unsigned doublings);

} // namespace cushrink
