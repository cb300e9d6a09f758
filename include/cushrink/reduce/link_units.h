#pragma once

#include "cushrink/nvcc/command.h"
#include "cushrink/syntax/origins.h"

/// The translation units of a link error are reduced as one text. What they have in common stands in it once,
/// so that no edit can give an inline function or a class two definitions.
namespace cushrink {

Source joinUnits(const std::vector<Source> &units);

/// The files that a text stands for, one for each input of the command, by name.
std::vector<std::pair<std::string, std::string>> filesOf(const std::string &text, const Command &command);

/// The tokens of all those files.
std::size_t countTokens(const std::string &text, const Command &command);

} // namespace cushrink
