#pragma once

#include "cushrink/investigation/wrong_code/gpu/launch.h"
#include "cushrink/system/files.h"
#include "cushrink/system/text.h"

#include <map>

namespace cushrink {

/// Compiled device code, and what its PTX says of it.
struct Module {
  Module(fs::path cubin, StringRef ptx);

  /// Or a fatbin, or PTX.
  fs::path cubin;
  /// For PTX, which the driver compiles.
  bool optimises = true;
  /// Keeps the file.
  std::shared_ptr<const void> files;
  Words kernels;
  /// The symbols of the variables that hold data, by their plain names.
  std::map<std::string, std::string> variables;
  /// The PTX type of each, such as "u32"; "b8" for an aggregate.
  std::map<std::string, std::string> types;
  bool hasFloats = false;

  /// The kernel of this name, or else those of the same template or overload set, the likest first.
  Words kernelsLike(const std::string &symbol) const;
};

/// A symbol as source code names it, without what differs from one compile to the next.
std::string plainNameOf(const std::string &symbol);

/// Without scopes and arguments.
std::string baseNameOf(const std::string &symbol);

/// A function's name with its template arguments, and the types of its parameters. Empty for `extern "C"`.
std::pair<std::string, Words> signatureOf(const std::string &symbol);

} // namespace cushrink
