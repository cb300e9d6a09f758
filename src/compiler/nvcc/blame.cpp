#include "cushrink/compiler/nvcc/blame.h"

#include "cushrink/compiler/compiler.h"
#include "cushrink/compiler/nvcc/steps.h"
#include "cushrink/compiler/ptxas/blame.h"
#include "cushrink/failure/identity.h"
#include "cushrink/system/regex.h"

namespace cushrink {
namespace {

Blamed blameForLink(const Diagnostic &error) {
  return containsAny(error.text, {"Undefined reference", "Multiple definition", "Could not open",
                                  "Input file", "too much", "max regcount", " option"})
             ? Blamed::User
             : Blamed::CompilerIfControlAgrees;
}

/// Whether the host compiler's front end, given `file` in place of what nvcc generated, reports the error.
bool hostReports(const Message &error, Step host, const fs::path &file, const fs::path &folder,
                 const Limits &limits, const Runner &runner) {
  llvm::replace(host.words, host.inputEndingIn(".cudafe1.cpp"), file.string());
  llvm::append_range(host.words, Words{"-fsyntax-only", "-Wno-attributes", "-Wno-unknown-pragmas"});
  const Observation seen = classify(runner.run(invocationOf(host, folder, limits)), {});
  return seen.result == Result::NoAnswer || llvm::any_of(seen.messages, [&](const Message &other) {
           return other.severity != Severity::Warning &&
                  ((other.source == error.source && other.line == error.line) || other.text == error.text);
         });
}

/// The control is the host compiler itself, on the source as it was before nvcc rewrote it.
Blamed blameForHost(const Diagnostic &error, const Step &host, const std::vector<Step> &steps,
                    const fs::path &folder, const Limits &limits, const Runner &runner) {
  const auto frontEnd =
      llvm::find_if(llvm::reverse(steps), [](const Step &step) { return step.stage == Stage::Cudafe; });
  if (frontEnd == steps.rend() || error.line == 0 || error.text.contains("[-Werror") ||
      host.inputEndingIn(".cudafe1.cpp").empty())
    return Blamed::User;
  std::string source = tryReadFile(folder / frontEnd->inputEndingIn(".ii")).value_or("");
  for (std::size_t open = source.find("<<<"); open != std::string::npos; open = source.find("<<<", open + 1))
    if (const std::size_t close = source.find(">>>", open); close < source.find(';', open))
      std::replace_if(&source[open], &source[close + 3], [](char c) { return c != '\n'; }, ' ');
  const ScratchFolder scratch;
  writeFile(scratch / "source.cpp", source);
  return hostReports({error.severity, 0, error.source.str(), error.line, error.text.str()}, host,
                     scratch / "source.cpp", folder, limits, runner)
             ? Blamed::User
             : Blamed::CompilerIfControlAgrees;
}

Command withoutFatalWarnings(Command command) {
  static const Regex fatal(R"(-Werror(?:=[\w-]+)?|--warning-as-error|-pedantic-errors)");
  for (Option &option : command.options)
    if (option.name.starts_with("-X") && fatal.isIn(option.value))
      option = command.compiler->withValue(option, fatal.replaceAll(option.value, "-w"));
  return command.without(Role::Warning);
}

} // namespace

Circumstances circumstancesOf(const Step &step, const std::vector<Step> &steps, const fs::path &folder,
                              const Limits &limits, const Runner &runner) {
  return {step.stage, [&](const Diagnostic &error) {
            if (step.stage == Stage::Ptxas && producerOf(steps, step, ".ptx") != nullptr)
              return blameForPtx(error, folder / step.inputEndingIn(".ptx"));
            if (step.stage == Stage::Host)
              return blameForHost(error, step, steps, folder, limits, runner);
            return step.stage == Stage::Nvlink ? blameForLink(error) : Blamed::User;
          }};
}

bool hasNvccControl(const Task &task, const Compile &compiled) {
  const Failure &failure = *compiled.observation.failure;
  // The host compiler was asked only to parse the source, which says nothing of an error that comes later.
  if (failure.stage == Stage::Host) {
    const Step &host = compiled.steps.back();
    return hostReports({.source = failure.file, .line = failure.line}, host,
                       host.inputEndingIn(".cudafe1.cpp"), task.command.folder, task.conditions.limits,
                       task.runner);
  }
  if (const Command lenient = withoutFatalWarnings(task.command);
      lenient.flags() != task.command.flags() &&
      !Bug(failure).isResembledBy(compile(lenient, task.conditions, task.runner).observation))
    return false;
  std::vector<Toolkit> others = findToolkits(*task.command.compiler);
  llvm::erase_if(others, [&](const Toolkit &other) { return other.version == task.toolkit.version; });
  // Each is a whole compile, and the oldest and the newest differ most.
  if (others.size() > 2)
    others.erase(others.begin() + 1, others.end() - 1);
  return task.runner
      .first(others.size(),
             [&](std::size_t at, const Runner &runner) {
               return compile(others[at].adopt(task.command), task.conditions, runner).observation.result ==
                      Result::Compiles;
             })
      .has_value();
}

} // namespace cushrink
