#include "cushrink/failure/diagnostic.h"

#include <array>

namespace cushrink {
namespace {

constexpr auto severities = std::to_array<std::pair<StringRef, Severity>>({
    {"internal error", Severity::InternalError},
    {"internal compiler error", Severity::InternalError},
    {"llvm error", Severity::InternalError},
    {"catastrophic error", Severity::Error},
    {"command-line error", Severity::Error},
    {"fatal error", Severity::Error},
    {"fatal", Severity::Error},
    {"error", Severity::Error},
    {"warning", Severity::Warning},
    {"advisory", Severity::Warning},
    {"remark", Severity::Warning},
});

/// Reads `error #20-D : text` or `error C2065: text`.
bool parseFromSeverity(StringRef rest, Diagnostic &diagnostic) {
  const auto *found =
      llvm::find_if(severities, [&](const auto &entry) { return rest.starts_with_insensitive(entry.first); });
  if (found == severities.end())
    return false;
  rest = rest.drop_front(found->first.size());
  const auto [code, text] = rest.split(':');
  if (!rest.contains(':') || (!code.empty() && code.front() != ' ') || code.trim().contains(' '))
    return false;
  if (StringRef number = code.trim(); number.consume_front("#"))
    number.consumeInteger(10, diagnostic.number);
  diagnostic.severity = found->second;
  diagnostic.text = text.trim();
  return true;
}

/// Reads `file(12)`, `file:12:3` or `file, line 12`.
void parsePlace(StringRef place, Diagnostic &diagnostic) {
  place = place.rtrim(" :;");
  diagnostic.source = place;
  std::pair<StringRef, StringRef> parts = place.rsplit(", line ");
  if (place.ends_with(")")) {
    parts = place.rsplit('(');
  } else if (parts.second.empty()) {
    parts = place.rsplit(':');
    if (unsigned line = 0; !parts.first.rsplit(':').second.getAsInteger(10, line))
      parts = parts.first.rsplit(':');
  }
  if (!parts.second.consumeInteger(10, diagnostic.line))
    diagnostic.source = parts.first;
}

} // namespace

std::optional<Diagnostic> parseDiagnostic(StringRef line) {
  if (line.empty() || llvm::isSpace(line.front()))
    return std::nullopt;
  Diagnostic diagnostic{.whole = line};
  // A severity opens the line, follows a place, or follows one word that names the program.
  const std::size_t afterProgram =
      startsWithAny(line, {"nvcc", "ptxas", "nvlink", "fatbinary", "CUDACOMPILE"}) ? line.find(' ') + 1 : 0;
  for (std::size_t at = 0; at < line.size(); ++at) {
    const bool opensField = at == 0 || at == afterProgram ||
                            (at > 1 && line[at - 1] == ' ' && (line[at - 2] == ':' || line[at - 2] == ';'));
    if (opensField && parseFromSeverity(line.drop_front(at), diagnostic)) {
      parsePlace(line.take_front(at), diagnostic);
      return diagnostic;
    }
  }
  return std::nullopt;
}

} // namespace cushrink
