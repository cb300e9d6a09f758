#pragma once

#include "cushrink/syntax/lexer.h"
#include "cushrink/syntax/origins.h"

/// The several inputs of one compile are reduced as one text.
namespace cushrink {

/// A line of its own, followed by the numbers of the units that the text below it belongs to.
constexpr StringRef unitMarker = "#pragma cushrink units";

/// The units one after another, sharing nothing.
Source concatenateUnits(const std::vector<Source> &units);

using NamedTexts = std::vector<std::pair<std::string, std::string>>;

/// The files that a text stands for, one for each name.
NamedTexts filesOf(const std::string &text, const Words &names);

/// The tokens of all those files.
std::size_t countTokens(const std::string &text, const Words &names, const Lexer &lexer);

} // namespace cushrink
