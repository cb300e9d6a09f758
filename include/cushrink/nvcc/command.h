#pragma once

#include "cushrink/nvcc/option.h"
#include "cushrink/system/json.h"

namespace cushrink {

/// A call of nvcc or ptxas, with nothing hidden in option files or the environment and no output options.
struct Command {
  fs::path program;
  fs::path folder;
  /// `NAME=value` settings that stood before the program.
  Words environment;
  std::vector<Option> options;
  Words inputs;

  bool runsPtxas() const;
  bool has(StringRef name) const;
  /// The value of the last option of this name; empty without one.
  std::string valueOf(StringRef name) const;
  /// The mode option; empty when the command links a program.
  std::string mode() const;
  /// The inputs that are CUDA source or PTX.
  Words sources() const;
  bool readsPtx() const;

  /// The options alone, and the whole line, as words.
  Words flags() const;
  Words words() const;

  /// Adds options. Each replaces any that it contradicts: a mode, an architecture, a standard.
  Command with(const Words &added) const;
  Command without(llvm::function_ref<bool(const Option &)> unwanted) const;
  Command without(Role role) const;
  Command without(StringRef name) const;
};

/// Reads a command as a user pastes it, to be run in `folder`. The program is left as it was named.
/// Looks through ccache, sccache, nvcc_wrapper and `env`; expands option files and NVCC_APPEND_FLAGS.
Command parseCommand(Words words, fs::path folder);

/// Whether a word names nvcc or ptxas, on Linux or Windows.
bool namesCompiler(StringRef word);

void to_json(Json &json, const Command &command);
void from_json(const Json &json, Command &command);

} // namespace cushrink
