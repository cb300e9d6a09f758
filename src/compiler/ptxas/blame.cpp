#include "cushrink/compiler/ptxas/blame.h"

namespace cushrink {
namespace {

/// Whether the line is inline assembly, or such before it has left a statement, a comment or a bracket open.
/// ptxas then complains of the compiler's next line.
bool isSpoiltByInlineAsm(unsigned number, StringRef ptx) {
  static const Regex comment(R"(//.*|/\*[\s\S]*?\*/)");
  std::optional<std::string> open;
  int depth = 0;
  bool unfinished = false;
  const std::vector<StringRef> lines = linesOf(ptx);
  for (const auto [at, line] : llvm::enumerate(lines)) {
    if (at + 1 == number && (open || unfinished))
      return true;
    const StringRef marker = line.trim().starts_with("//") ? line.trim().ltrim("/ ") : "";
    if (marker == "begin inline asm") {
      open.emplace();
    } else if (marker == "end inline asm" && open) {
      const std::string whole = comment.replaceAll(*std::exchange(open, std::nullopt), "");
      const StringRef code = StringRef(whole).trim();
      depth += static_cast<int>(code.count('{')) - static_cast<int>(code.count('}'));
      // The operands of `mov.b64 %0, {%1, %2}` end in a brace too.
      static const Regex finished(R"((?:^|[;:]|^\{|[;:}]\s*\{)[\s{}]*$)");
      unfinished = unfinished || code.contains("/*") || !finished.isIn(code);
    } else if (open) {
      *open += line.str() + "\n";
    }
  }
  // One statement may open a scope that a later one closes.
  return number != 0 && depth != 0;
}

} // namespace

Blamed blameForPtx(const Diagnostic &error, const fs::path &ptxFile) {
  // Without a line it is about flags or resources; these are about what the target cannot do.
  if ((error.line == 0 && !error.text.contains("non-ASCII")) ||
      containsAny(error.text, {"Unresolved extern", "requires .target", "requires PTX ISA",
                               "not supported on .target", "out of range"}) ||
      isSpoiltByInlineAsm(error.line, tryReadFile(ptxFile).value_or("")))
    return Blamed::User;
  return containsAny(error.text, {"Parsing error", "non-ASCII"}) ? Blamed::Compiler
                                                                 : Blamed::CompilerIfControlAgrees;
}

} // namespace cushrink
