#pragma once

#include "cushrink/syntax/origins.h"

namespace cushrink {

struct HeaderSearch {
  /// The folders of the user's own headers.
  std::vector<fs::path> folders;
  /// As -include and -D give them.
  std::vector<fs::path> included;
  Words macros;
};

/// A source file with the user's own headers copied in. Comments, macros and other `#include`s stay.
Source inlineHeaders(const fs::path &file, const HeaderSearch &search);

} // namespace cushrink
