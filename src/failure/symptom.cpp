#include "cushrink/failure/symptom.h"

#include "cushrink/failure/diagnostic.h"
#include "cushrink/system/regex.h"

#include <array>
#include <csignal>

namespace cushrink {
namespace {

struct Death {
  std::uint64_t code;
  StringRef name;
  Sign sign;
  /// How a shell reports it.
  StringRef words;
};

/// Signals, and the statuses of Windows by its ntstatus.h. Only what a program does to itself is a crash.
constexpr auto deaths = std::to_array<Death>({
    {SIGSEGV, "SIGSEGV", Sign::Crash, "Segmentation fault"},
    {SIGABRT, "SIGABRT", Sign::Crash, "Aborted"},
    {SIGBUS, "SIGBUS", Sign::Crash, "Bus error"},
    {SIGILL, "SIGILL", Sign::Crash, "Illegal instruction"},
    {SIGFPE, "SIGFPE", Sign::Crash, "Floating point exception"},
    {SIGTRAP, "SIGTRAP", Sign::Crash, "Trace/breakpoint trap"},
    {SIGKILL, "SIGKILL", Sign::Killed, "Killed"},
    {SIGTERM, "SIGTERM", Sign::Killed, "Terminated"},
    {SIGINT, "SIGINT", Sign::Killed, "Interrupt"},
    {SIGHUP, "SIGHUP", Sign::Killed, "Hangup"},
    {SIGQUIT, "SIGQUIT", Sign::Killed, "Quit"},
    {SIGPIPE, "SIGPIPE", Sign::Killed, "Broken pipe"},
    {SIGALRM, "SIGALRM", Sign::Killed, "Alarm clock"},
    {SIGUSR1, "SIGUSR1", Sign::Killed, "User defined signal 1"},
    {SIGUSR2, "SIGUSR2", Sign::Killed, "User defined signal 2"},
    {SIGSYS, "SIGSYS", Sign::Killed, "Bad system call"},
    {SIGXCPU, "SIGXCPU", Sign::Killed, "CPU time limit exceeded"},
    {SIGXFSZ, "SIGXFSZ", Sign::Killed, "File size limit exceeded"},
    {0x80000003, "BREAKPOINT", Sign::Crash},
    {0xC0000005, "SIGSEGV", Sign::Crash},
    {0xC000001D, "SIGILL", Sign::Crash},
    {0xC0000094, "SIGFPE", Sign::Crash},
    {0xC0000095, "INTEGER_OVERFLOW", Sign::Crash},
    {0xC0000096, "PRIVILEGED_INSTRUCTION", Sign::Crash},
    {0xC00000FD, "STACK_OVERFLOW", Sign::Crash},
    {0xC0000374, "HEAP_CORRUPTION", Sign::Crash},
    {0xC0000409, "STACK_BUFFER_OVERRUN", Sign::Crash},
    {0xC0000417, "INVALID_CRUNTIME_PARAMETER", Sign::Crash},
    {0xC0000420, "ASSERTION_FAILURE", Sign::Crash},
    {0xE06D7363, "an uncaught C++ exception", Sign::Crash},
    {0xC0000017, "NO_MEMORY", Sign::OutOfMemory},
    {0xC000013A, "SIGINT", Sign::Killed},
    {0xC0000022, "Windows denied access to the program", Sign::Unsupported},
    {0xC000007B, "a DLL is damaged or for another processor", Sign::Unsupported},
    {0xC0000135, "a DLL that the program needs is missing", Sign::Unsupported},
    {0xC0000139, "a DLL is of the wrong version", Sign::Unsupported},
    {0xC0000142, "a DLL could not start", Sign::Unsupported},
});

std::optional<Symptom> symptomIn(StringRef line, const std::optional<Diagnostic> &diagnostic);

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
  return known != nullptr ? Symptom{known->sign, line, known->name.str(), stage}
                          : Symptom{Sign::Killed, line, formatted("status {:X}", code), stage};
}

/// nvcc's `'cicc' died ...`, and what Triton, CUDA.jl and XLA say of ptxas.
std::optional<Symptom> reportedDeath(StringRef line) {
  std::uint64_t code = 0;
  static const Regex died(
      R"((?:nvcc|CUDACOMPILE|[Ee]rror).*'([^' ]+)' died (?:due to signal|with status) (\w+))");
  if (const auto parts = line.contains("' died ") ? died.search(line) : std::vector<StringRef>();
      !parts.empty() && !parts[2].getAsInteger(0, code))
    return deathBy(code, line, stageMentionedIn(parts[1]));
  // sccache runs nvcc's steps itself. Its own last line calls any exit status a signal.
  static const Regex terminated(R"((cicc|ptxas|cudafe\+\+|nvlink|fatbinary) terminated \(signal: (\d+)\))");
  if (const auto parts = line.contains("(signal: ") ? terminated.search(line) : std::vector<StringRef>();
      !parts.empty() && !parts[2].getAsInteger(10, code))
    return deathBy(code, parts[0], stageMentionedIn(parts[1]));
  if (!line.contains("ptxas"))
    return std::nullopt;
  for (const Death &death : deaths)
    if (line.split("` raised ").second.starts_with(death.name))
      return deathBy(death.code, line, Stage::Ptxas);
  // Python gives a signal as a negative status.
  if (StringRef after = line.split("` failed with error code -").second; !after.consumeInteger(10, code))
    return deathBy(code, line, Stage::Ptxas);
  if (StringRef after = line.split("ptxas exited with code ").second;
      !after.consumeInteger(10, code) && code >= 0xC0000000)
    return deathBy(code, line, Stage::Ptxas);
  // XLA prints the raw wait status: a signal in the low bits, else the exit status above them.
  if (StringRef after = line.split("ptxas exited with non-zero error code ").second;
      !after.consumeInteger(10, code)) {
    if (code % 128 != 0)
      return deathBy(code % 128, line, Stage::Ptxas);
    const StringRef said = after.split("output: ").second;
    const auto inner = said.contains("ptxas exited") ? std::nullopt : OutputLine(said).symptom;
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
         startsWithAny(text, {"(C7907)", "(C7600)", "Register allocation failed", "Cannot select",
                              "error in backend: "});
}

bool saysUnsupported(const Diagnostic &diagnostic) {
  const StringRef text = diagnostic.text;
  if (containsAny(text,
                  {"unsupported GNU version", "unsupported clang version",
                   "unsupported Microsoft Visual Studio", "Unsupported .version", "is not defined for option",
                   "Unsupported .target", "unsupported HPC C++ configuration"}))
    return true;
  return (startsWithAny(diagnostic.whole, {"nvcc", "ptxas"}) || diagnostic.source.empty()) &&
         startsWithAny(text, {"Unsupported gpu architecture", "Unknown option", "invalid option",
                              "libnvvm : error: -", "Failed to preprocess host compiler", "invalid value for",
                              "unrecognized option"});
}

/// An internal error's text without the MSBuild project and the numbers, which shift between toolkits.
std::string reasonOfInternalError(StringRef text) {
  if (text.ends_with("proj]"))
    text = text.rsplit(" [").first;
  // Clang's tracker has a bug for each node that cannot be selected.
  static const Regex node(R"(^error in backend: Cannot select: (?:intrinsic (\S+)|[^=]*= (\w+)))");
  if (const auto found = node.search(text); !found.empty())
    return formatted("Cannot select: {}{}", found[1], found[2]);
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

/// What a shell or the loader says of a toolkit that lacks a part.
bool saysPartIsMissing(StringRef line) {
  static const Regex missing(
      R"(^\S*sh: .*: (?:(?:command )?not found|No such file or directory|Permission denied)$)"
      R"(|: error while loading shared libraries: |: version `GLIBC\w*_[\d.]+' not found)");
  return containsAny(line, {"sh: ", "librar", "GLIBC"}) && missing.isIn(line);
}

std::optional<Symptom> symptomIn(StringRef line, const std::optional<Diagnostic> &diagnostic) {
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
  if (saysPartIsMissing(line))
    return Symptom{Sign::Unsupported, line};
  if (diagnostic)
    return diagnosedSymptom(*diagnostic);
  if (line.contains(": Assertion `") && line.ends_with("failed."))
    return Symptom{Sign::InternalError, line, line.split(": Assertion ").second.str()};
  if (line.ends_with("No space left on device"))
    return Symptom{Sign::DiskFull, line};
  return std::nullopt;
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

std::string expressionFor(StringRef reason) {
  static const Regex name(R"(\b_\b)");
  static const Regex number(R"(\bN\b)");
  return number.replaceAll(name.replaceAll(Regex::escape(reason), R"(['"_].*)"), R"(\d\w*)");
}

OutputLine::OutputLine(StringRef text)
    : text(text), diagnostic(parseDiagnostic(text)), symptom(symptomIn(text, diagnostic)) {}

} // namespace cushrink
