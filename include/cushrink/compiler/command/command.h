#pragma once

#include "cushrink/compiler/command/option.h"
#include "cushrink/system/json.h"

namespace cushrink {

class Compiler;
/// The first in the table.
const Compiler &defaultCompiler();

/// A call of a compiler, with nothing hidden in option files or the environment and no output options.
struct Command {
  /// For a compiler that is a library, its file.
  fs::path program;
  fs::path folder;
  /// `NAME=value` settings that stood before the program.
  Words environment;
  std::vector<Option> options;
  Words inputs;
  const Compiler *compiler = &defaultCompiler();
  /// The file that the user's call would have written.
  std::string output;

  /// The variable's value for this command: its own setting, or else this process's.
  std::string variable(const char *name) const;
  void setVariable(StringRef name, StringRef value);
  bool has(StringRef name) const;
  /// The value of the last option of this name; empty without one.
  std::string valueOf(StringRef name) const;
  /// The mode option; empty when the command links a program.
  std::string mode() const;
  /// The inputs that are text in one of the languages.
  Words sources() const;
  /// The same call, with paths that hold from any folder.
  Command withAbsolutePaths() const;

  /// The options alone, and the whole line, as words.
  Words flags() const;
  Words words() const;

  /// Adds options. Each replaces any that it contradicts: a mode, an architecture, a standard.
  Command with(const Words &added) const;
  Command without(llvm::function_ref<bool(const Option &)> unwanted) const;
  Command without(Role role) const;
  Command without(StringRef name) const;
};

/// Takes `cd DIR &&`, variable settings and launchers such as ccache off the front of the words, into a
/// command that has no arguments yet. Its program is the first word left, as it was named.
Command peelFronts(Words &words, fs::path folder);

/// Reads a call of a compiler, to be run in `folder`. A program of no known name is taken for the default
/// compiler.
Command parseCommand(Words words, fs::path folder);

void to_json(Json &json, const Command &command);
void from_json(const Json &json, Command &command);

} // namespace cushrink
