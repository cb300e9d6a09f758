#pragma once

#include "cushrink/compiler/run/compile.h"
#include "cushrink/investigation/wrong_code/gpu/difference.h"

namespace cushrink {

/// A program as one call of nvcc builds it.
struct ProgramCode {
  ProgramCode(const Command &command, const Conditions &conditions, const Runner &runner);

  struct Unit {
    Module module;
    std::string ptx;
    /// The call that has assembled it.
    Words ptxas;
    std::string architecture;
    /// The user's file, and the text that cicc read; neither if several files were linked into the module.
    fs::path source;
    fs::path preprocessed;
  };

  Compile compiled;
  std::vector<Unit> units;

  Words modules() const;
  struct Run {
    const Unit *unit;
    Replayed replayed;
  };
  /// Runs this build's code for the launch's kernel. Empty if it has none that starts.
  std::optional<Run> replay(const Launch &launch, Replayer &replayer) const;
};

} // namespace cushrink
