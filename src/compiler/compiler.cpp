#include "cushrink/compiler/compiler.h"

#include "cushrink/compiler/command/option_files.h"
#include "cushrink/compiler/tactics.h"
#include "cushrink/process/shell.h"

namespace cushrink {

// NOLINTNEXTLINE(performance-unnecessary-value-param): nvcc's own adds to them.
Command Compiler::read(Command command, Words arguments) const {
  addArguments(arguments, splitNvidiaOptionFile, command);
  return command;
}

Option Compiler::withValue(Option option, const std::string &value) const {
  option.value = value;
  option.words = {option.name, value};
  return option;
}

bool Compiler::isSource(const Command & /*command*/, const fs::path &input) const {
  return !isOneOf(input.extension().string(), {".o", ".obj", ".a", ".so", ".lib", ".cubin", ".fatbin"});
}

SharedLanguage Compiler::languageOf(const Command &command) const {
  const Words sources = command.sources();
  return languageWithSuffix(sources.empty() ? "" : suffixOf(sources.front()));
}

std::optional<Form> Tactics::form(std::size_t /*index*/, const Task &task,
                                  const Compile & /*original*/) const {
  std::vector<Source> units;
  for (const std::string &source : task.command.sources())
    units.push_back(readSource(task.command.folder / source));
  return Form{concatenateUnits(units), reproCommandOf(task.command, units.size()),
              task.command.compiler->languageOf(task.command)};
}

Command withoutNative(const Command &command, StringRef failing, const Runner &runner) {
  const auto native = llvm::find_if(command.options, [](const Option &option) {
    return option.role == Role::Architecture && option.value == "native";
  });
  if (native == command.options.end())
    return command;
  std::string architecture = failing.starts_with("sm_") ? failing.str() : "";
  for (const Step &step : command.compiler->plan(command, scratchRoot(), runner))
    architecture = architecture.empty() ? step.architecture() : architecture;
  return architecture.empty() ? command : command.with({formatted("{}={}", native->name, architecture)});
}

std::string hostCompilerOf(const Command &command, const Runner &runner) {
  if (command.compiler->description.hostOption.empty())
    return "";
  for (const Step &step : command.compiler->plan(command, scratchRoot(), runner))
    if (const Step asking{Stage::Host, {step.words.front(), "--version"}, step.environment};
        step.stage == Stage::Preprocessor)
      return printable(StringRef(run(invocationOf(asking, {}, {})).output).split('\n').first);
  return "";
}

Command reproCommandOf(const Command &command, std::size_t count) {
  const StringRef suffix = command.compiler->languageOf(command)->traits.suffix;
  Command repro = command.withAbsolutePaths().without("-x").without(
      [&](const Option &option) { return option.name == "-include" && isFile(option.value); });
  repro.folder.clear();
  repro.output.clear();
  repro.inputs.clear();
  for (std::size_t unit = 1; unit <= count; ++unit)
    repro.inputs.push_back(formatted("repro{}{}", unit > 1 ? std::to_string(unit) : "", suffix));
  return repro;
}

std::string shellCallOf(const Command &command, StringRef program) {
  std::string settings;
  for (const StringRef setting : command.environment)
    settings += formatted("{}={} ", setting.split('=').first, quoteShell(setting.split('=').second));
  const Words words = command.words();
  return formatted("{}{} {}", settings, program, joinShell({words.begin() + 1, words.end()}));
}

} // namespace cushrink
