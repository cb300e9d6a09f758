#pragma once

#include "cushrink/system/text.h"

#include <optional>

namespace cushrink {

enum class Severity : std::uint8_t { Warning, Error, InternalError };

/// One line of a compiler's output, in the style of EDG, ptxas, GCC, MSVC or nvcc itself. Refers into that
/// line.
struct Diagnostic {
  StringRef whole;
  /// What stands before the severity, less the line number: a file, a program or nothing.
  StringRef source;
  unsigned line = 0;
  Severity severity = Severity::Error;
  /// EDG's number, as in `warning #549-D`.
  unsigned number = 0;
  StringRef text;
};

/// Empty for anything else, indented lines above all: they echo the user's source, which can say anything.
std::optional<Diagnostic> parseDiagnostic(StringRef line);

/// What is kept of a diagnostic once the output has been read.
struct Message {
  Severity severity = Severity::Error;
  unsigned number = 0;
  std::string source;
  unsigned line = 0;
  std::string text;
  /// An error of the front end's that is about the source, and no symptom of a bug.
  bool rejectsSource = false;
  /// The lines that instantiated the one that it is about.
  std::vector<unsigned> instantiatedAt;
};

} // namespace cushrink
