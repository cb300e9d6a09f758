#pragma once

#include "cushrink/syntax/tokens.h"

/// `__global__` and its like are macros for GNU attributes. People write the macro; cicc reads the attribute.
namespace cushrink {

bool isCudaKeyword(StringRef word);

/// Whether the keyword is followed by arguments, as `__launch_bounds__` is.
bool takesArguments(StringRef keyword);

/// Turns the attributes of preprocessed text back into keywords.
Edits restoreKeywords(const Tokens &tokens);

/// Does for the keywords what the preprocessor would. Lines keep their numbers.
std::string expandKeywords(StringRef text);

} // namespace cushrink
