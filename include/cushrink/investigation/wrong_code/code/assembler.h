#pragma once

#include "cushrink/compiler/run/compile.h"
#include "cushrink/investigation/wrong_code/gpu/module.h"

namespace cushrink {

/// What turns PTX into code that can be run.
struct Assembler {
  /// A call of ptxas on `repro.ptx`. Without one, the driver does it.
  std::optional<Command> ptxas;

  struct Built {
    Observation seen;
    std::optional<Module> module;
  };
  /// With `optimises` off, at -O0.
  Built build(const std::string &ptx, bool optimises, const Runner &runner) const;
};

Assembler assemblerOf(const fs::path &ptxas, const std::string &architecture, const Words &flags = {});

} // namespace cushrink
