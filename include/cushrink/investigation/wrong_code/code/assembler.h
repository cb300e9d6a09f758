#pragma once

#include "cushrink/compiler/run/compile.h"
#include "cushrink/investigation/wrong_code/gpu/module.h"
#include "cushrink/syntax/edit.h"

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
  /// The edit that lowers the text's `.version` to one that it reads; none if there is no need.
  Edits versionEditFor(StringRef ptx, const Runner &runner) const;
};

Assembler assemblerOf(const fs::path &ptxas, const std::string &architecture, const Words &flags = {});

} // namespace cushrink
