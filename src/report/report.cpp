#include "cushrink/report/report.h"

#include "cushrink/failure/diagnostic.h"
#include "cushrink/process/shell.h"

#include <llvm/Demangle/Demangle.h>

namespace cushrink {

namespace {

/// The message without the place and the severity before it.
StringRef gistOf(const Failure &failure) {
  StringRef gist = failure.message;
  while (const auto diagnostic = parseDiagnostic(gist))
    gist = diagnostic->text;
  gist.consume_front("Internal Compiler Error (codegen): ");
  return gist;
}

} // namespace

Failure Report::failure() const {
  Failure found = original.failure.value_or(Failure());
  if (explanation.pass)
    found.pass = explanation.pass->name;
  if (found.function.empty() && reduction)
    found.function = reduction->suspect;
  return found;
}

std::string Report::title() const {
  const Failure found = failure();
  std::string text = found.phrase();
  if (!found.pass.empty())
    text += formatted(" in pass \"{}\"", found.pass);
  else if (!found.reason.empty() && found.kind != Kind::Crash)
    text += ": " + shortened(gistOf(found), 100);
  else if (found.kind == Kind::Crash)
    text += " with " + found.reason;
  if (toolkit.version.empty())
    return text;
  return text + formatted(" (CUDA {}{})", toolkit.release(),
                          found.architecture.empty() ? "" : ", " + found.architecture);
}

std::string plainCommand(const Command &command) {
  Words words = command.words();
  words.front() = command.runsPtxas() ? "ptxas" : "nvcc";
  std::string settings;
  for (const StringRef setting : command.environment)
    settings += formatted("{}={} ", setting.split('=').first, quoteShell(setting.split('=').second));
  return settings + joinShell(words);
}

std::string hostCompilerOf(const Compile &compile) {
  const auto host =
      llvm::find_if(compile.steps, [](const Step &step) { return step.stage == Stage::Preprocessor; });
  if (host == compile.steps.end())
    return "";
  Step asking = *host;
  asking.words = {host->words.front(), "--version"};
  return printable(StringRef(run(invocationOf(asking, {}, {})).output).split('\n').first);
}

std::string demangled(const std::string &name) { return llvm::demangle(name); }

} // namespace cushrink
