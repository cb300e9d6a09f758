#pragma once

#include "cushrink/syntax/tokens.h"

namespace cushrink {

/// CUDA as plain C++ that Clang accepts, with every byte at its offset.
struct Masked {
  std::string text;
  /// Blanked code that names things: launch configurations and the arguments of attributes.
  std::vector<Span> hidden;
};

Masked mask(const Tokens &tokens);

/// Must stand before masked text.
extern const StringRef maskSupport;

} // namespace cushrink
