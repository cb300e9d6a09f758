#include "cushrink/compiler/compiler.h"

#include "cushrink/compiler/option_files.h"
#include "cushrink/compiler/places.h"
#include "cushrink/process/shell.h"

namespace cushrink {

bool Compiler::isProgram(StringRef name) const {
  name.consume_back(".exe");
  return name == description.name;
}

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
  return languageWithSuffix(sources.empty() ? "" : fs::path(sources.front()).extension().string());
}

std::string Compiler::versionOf(const fs::path &program) const {
  constexpr double secondsToAnswer = 10;
  const Outcome outcome = run({.words = {program, "--version"}, .limits = {.seconds = secondsToAnswer}});
  return StringRef(outcome.output)
      .split(", V")
      .second.take_while([](char c) { return llvm::isDigit(c) || c == '.'; })
      .str();
}

fs::path Compiler::programToRun(const fs::path &named) const {
  return compilerOfProgram(resolved(named).string()) != nullptr ? resolved(named) : named;
}

std::vector<fs::path> Compiler::likelyPrograms() const {
  std::vector<fs::path> programs;
  for (const fs::path &place : likelyPlaces())
    llvm::append_range(programs, programsAt(place, description.place));
  return programs;
}

std::optional<Form> Compiler::form(std::size_t /*index*/, const Task &task,
                                   const Compile & /*original*/) const {
  std::vector<Source> units;
  for (const std::string &source : task.command.sources())
    units.push_back(readSource(task.command.folder / source));
  return Form{concatenateUnits(units), reproCommandOf(task.command, units.size()), languageOf(task.command)};
}

std::string Compiler::plainLine(const Command &command) const {
  return shellCallOf(command, description.name);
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
