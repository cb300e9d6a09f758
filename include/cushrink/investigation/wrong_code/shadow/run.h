#pragma once

#include "cushrink/capture/session.h"
#include "cushrink/investigation/wrong_code/shadow/protocol.h"

namespace cushrink {

/// A program that runs on the GPU.
struct Program {
  Invocation invocation;
  /// The user's own command has the terminal, and no limits. A program that cushrink has built has neither.
  bool isUsers = false;
  /// Whether its output is shown.
  bool echoes = false;
  /// Modules that its fatbins may lack, each with the call of ptxas that it has had.
  std::vector<std::pair<std::string, Words>> modules;
  /// As for `KernelCode`.
  Words references;
  Words twins;
};

/// One run of a program with each launch compared.
struct ShadowedRun {
  /// With `rebuilds`, the frameworks' caches that take long to fill are empty too.
  ShadowedRun(const Program &program, const shadowing::Settings &settings, bool rebuilds,
              const Runner &runner);

  struct Kernel {
    shadowing::Request request;
    shadowing::Tally tally = {};
    /// Why some launches were not compared, apart from time.
    std::string reason;
    /// The launches that differ.
    std::vector<fs::path> suspects;
  };

  ScratchFolder scratch;
  Session session;
  Outcome outcome;
  std::vector<Kernel> kernels;
};

/// Its variables go by their plain names.
Launch readLaunch(const fs::path &file);

} // namespace cushrink
