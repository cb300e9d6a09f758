#include "cushrink/failure/symptom.h"

#include "cushrink/failure/diagnostic.h"

#include <array>
#include <csignal>

namespace cushrink {
namespace {

struct Death {
  std::uint64_t code;
  StringRef name;
  /// How a shell reports it.
  StringRef words;
};

constexpr auto deaths = std::to_array<Death>({
    {SIGSEGV, "SIGSEGV", "Segmentation fault"},
    {SIGABRT, "SIGABRT", "Aborted"},
    {SIGBUS, "SIGBUS", "Bus error"},
    {SIGILL, "SIGILL", "Illegal instruction"},
    {SIGFPE, "SIGFPE", "Floating point exception"},
    {SIGTRAP, "SIGTRAP", "Trace/breakpoint trap"},
    {SIGKILL, "SIGKILL", "Killed"},
    {SIGTERM, "SIGTERM", "Terminated"},
    {SIGINT, "SIGINT", "Interrupt"},
    {SIGHUP, "SIGHUP", "Hangup"},
    {SIGXFSZ, "SIGXFSZ", "File size limit exceeded"},
    {0xC0000005, "SIGSEGV", ""},
    {0xC00000FD, "STACK_OVERFLOW", ""},
    {0xC0000374, "HEAP_CORRUPTION", ""},
    {0xC0000409, "STACK_BUFFER_OVERRUN", ""},
    {0xC000013A, "SIGINT", ""},
});

Stage stageMentionedIn(StringRef line) {
  for (const Stage stage : {Stage::Cudafe, Stage::Cicc, Stage::Ptxas, Stage::Nvlink})
    if (line.contains(nameOf(stage)))
      return stage;
  return line.contains("cudafe") ? Stage::Cudafe : Stage::Unknown;
}

const Death *deathWith(std::uint64_t code) {
  const auto *death = llvm::find_if(deaths, [&](const Death &known) { return known.code == code; });
  return death != deaths.end() ? death : nullptr;
}

Symptom deathBy(std::uint64_t code, StringRef line, Stage stage) {
  const Death *known = deathWith(code);
  const std::string name = known != nullptr ? known->name.str() : formatted("status {:X}", code);
  if (name == "SIGXFSZ")
    return {Sign::DiskFull, line, name, stage};
  return {isOneOf(name, {"SIGKILL", "SIGTERM", "SIGINT", "SIGHUP"}) ? Sign::Killed : Sign::Crash, line, name,
          stage};
}

/// nvcc's `'cicc' died ...`, and what Triton, CUDA.jl and XLA say of ptxas.
std::optional<Symptom> reportedDeath(StringRef line) {
  std::uint64_t code = 0;
  for (const StringRef phrase : {"' died due to signal ", "' died with status "})
    if (auto [before, after] = line.split(phrase); before.contains("nvcc") && !after.consumeInteger(0, code))
      return deathBy(code, line, stageMentionedIn(before.rsplit('\'').second));
  if (!line.contains("ptxas"))
    return std::nullopt;
  for (const Death &death : deaths)
    if (line.split("` raised ").second.starts_with(death.name))
      return deathBy(death.code, line, Stage::Ptxas);
  if (StringRef after = line.split("ptxas exited with code ").second;
      !after.consumeInteger(10, code) && code >= 0xC0000000)
    return deathBy(code, line, Stage::Ptxas);
  // XLA prints the raw wait status: a signal in the low bits, else the exit status above them.
  if (StringRef after = line.split("ptxas exited with non-zero error code ").second;
      !after.consumeInteger(10, code)) {
    if (code % 128 != 0)
      return deathBy(code % 128, line, Stage::Ptxas);
    const StringRef said = after.split("output: ").second;
    const auto inner = said.contains("ptxas exited") ? std::nullopt : symptomIn(said);
    return inner ? inner : Symptom{Sign::Error, line, "", Stage::Ptxas};
  }
  return std::nullopt;
}

/// `Segmentation fault (core dumped)`, alone or after `sh: line 1: 4711`.
std::optional<Symptom> shellDeath(StringRef line) {
  StringRef rest = line;
  if (const auto [shell, after] = line.split(": line "); shell.ends_with("sh") && !shell.contains(' '))
    rest = after.ltrim("0123456789: ");
  for (const Death &death : deaths) {
    StringRef after = rest;
    if (!death.words.empty() && after.consume_front(death.words) &&
        (after.empty() || after.starts_with(" (core") || after.starts_with("  "))) {
      after = after.ltrim();
      after.consume_front("(core dumped)");
      return deathBy(death.code, line, stageMentionedIn(after.ltrim().split(' ').first));
    }
  }
  return std::nullopt;
}

/// LLVM's verifier prints its reason bare. Most reasons end in `!`, which only cicc's output can be trusted
/// for; these are known wherever they appear.
bool isKnownVerifierReason(StringRef text) {
  return startsWithAny(text, {"PHINode should have one entry",
                              "PHI node ",
                              "PHI nodes not grouped",
                              "Instruction does not dominate all uses",
                              "Call parameter type does not match",
                              "Global variable initializer type does not match",
                              "Attributes '",
                              "Attribute '",
                              "Basic Block does not have terminator",
                              "Basic Block in function",
                              "Terminator found in the middle",
                              "Both operands to ",
                              "Invalid bitcast",
                              "Stored value type does not match",
                              "Function return type does not match",
                              "Intrinsic has incorrect",
                              "Only PHI nodes may reference their own value",
                              "Referring to an ",
                              "Use of instruction is not an instruction",
                              "Incorrect number of arguments passed to called function",
                              "Entry block to function must not have predecessors",
                              "inlinable function call in a function with debug info",
                              "!dbg attachment points at wrong subprogram"});
}

bool saysBrokenModule(StringRef text) {
  return startsWithAny(text, {"Broken module found", "Broken function found", "<unnamed>: parse "}) ||
         text.contains("error in verifying the lgenfe output");
}

bool saysInternalError(StringRef text) {
  return text.starts_with_insensitive("internal compiler error") ||
         text.starts_with_insensitive("internal error") ||
         startsWithAny(text, {"(C7907)", "(C7600)", "Register allocation failed", "Cannot select"});
}

bool saysUnsupported(const Diagnostic &diagnostic) {
  const StringRef text = diagnostic.text;
  if (containsAny(text, {"unsupported GNU version", "unsupported clang version",
                         "unsupported Microsoft Visual Studio", "Unsupported .version",
                         "is not defined for option", "Unsupported .target"}))
    return true;
  return (startsWithAny(diagnostic.whole, {"nvcc", "ptxas"}) || diagnostic.source.empty()) &&
         startsWithAny(text, {"Unsupported gpu architecture", "Unknown option", "invalid option",
                              "libnvvm : error: -", "Failed to preprocess host compiler"});
}

/// An internal error's text without the MSBuild project and the numbers, which shift between toolkits.
std::string reasonOfInternalError(StringRef text) {
  if (text.ends_with("proj]"))
    text = text.rsplit(" [").first;
  if (text.starts_with("Cannot select"))
    return "Cannot select";
  if (text.starts_with("(C"))
    return text.take_front(7).str() + withoutParticulars(text.drop_front(7));
  // EDG quotes its own words and files, not the user's.
  return withoutParticulars(replaceAll(text, "\"", ""));
}

std::optional<Symptom> diagnosedSymptom(const Diagnostic &diagnostic) {
  if (diagnostic.severity == Severity::Warning)
    return std::nullopt;
  const StringRef text = diagnostic.text;
  const StringRef line = diagnostic.whole;
  const Stage stage = stageNamed(line.split(' ').first);
  if (containsAny(text, {"No space left on device", "Disk quota exceeded"}))
    return Symptom{Sign::DiskFull, line, "", stage};
  if (text.starts_with_insensitive("out of memory") || text.starts_with("Memory allocation failure"))
    return Symptom{Sign::OutOfMemory, line, "", stage};
  if (text.starts_with("Killed signal terminated program"))
    return deathBy(SIGKILL, line, Stage::Host);
  if (isKnownVerifierReason(text) && diagnostic.line == 0)
    return Symptom{Sign::Verifier, line, text.str(), Stage::Cicc};
  if (saysBrokenModule(text))
    return Symptom{Sign::BrokenModule, line, reasonOfInternalError(text), Stage::Cicc};
  if (diagnostic.severity == Severity::InternalError || saysInternalError(text)) {
    const bool inCicc = text.contains("(codegen)") || line.starts_with("LLVM ERROR");
    return Symptom{Sign::InternalError, line, reasonOfInternalError(text), inCicc ? Stage::Cicc : stage};
  }
  return Symptom{saysUnsupported(diagnostic) ? Sign::Unsupported : Sign::Error, line,
                 withoutParticulars(text), stage};
}

} // namespace

std::string announcementOf(int signal) {
  const Death *death = deathWith(signal);
  return death != nullptr ? death->words.str() : "";
}

std::string withoutParticulars(StringRef message) {
  std::string kept;
  while (!message.empty()) {
    const char c = message.front();
    const bool afterWord = !kept.empty() && isWordCharacter(kept.back());
    if (const std::size_t close = message.find(c, 1);
        (c == '\'' || c == '"') && !afterWord && close != StringRef::npos) {
      message = message.drop_front(close + 1);
      kept += "_";
    } else if (llvm::isDigit(c) && !afterWord) {
      message = message.drop_while(llvm::isAlnum);
      kept += "N";
    } else if (message.starts_with("_Z") && !afterWord) {
      message = message.drop_while(isWordCharacter);
      kept += "_";
    } else {
      message = message.drop_front();
      kept += c;
    }
  }
  return kept;
}

std::optional<Symptom> symptomIn(StringRef line) {
  if (line.empty() || llvm::isSpace(line.front()))
    return std::nullopt;
  if (auto death = reportedDeath(line))
    return death;
  if (auto death = shellDeath(line))
    return death;
  if (isKnownVerifierReason(line))
    return Symptom{Sign::Verifier, line, line.split(" in function '").first.str(), Stage::Cicc};
  if (saysBrokenModule(line))
    return Symptom{Sign::BrokenModule, line, reasonOfInternalError(line.split(" (Producer").first),
                   Stage::Cicc};
  if (line.starts_with("terminate called after throwing") && line.contains("bad_alloc"))
    return Symptom{Sign::OutOfMemory, line};
  if (const auto diagnostic = parseDiagnostic(line))
    return diagnosedSymptom(*diagnostic);
  if (line.contains(": Assertion `") && line.ends_with("failed."))
    return Symptom{Sign::InternalError, line, line.split(": Assertion ").second.str()};
  if (line.ends_with("No space left on device"))
    return Symptom{Sign::DiskFull, line};
  return std::nullopt;
}

} // namespace cushrink
