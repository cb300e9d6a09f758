#pragma once

#include "cushrink/explain/explanation.h"
#include "cushrink/reduce/wrong_code_target.h"

namespace cushrink {

/// All that a job has found out. Every output is made from this alone.
struct Report {
  Toolkit toolkit;
  Command command;
  Limits limits;
  Observation original;
  Words advice;
  std::string hostCompiler;
  std::optional<Reduction> reduction;
  std::optional<Repro> ptx;
  Explanation explanation;

  /// For wrong code.
  std::vector<Reference> references;
  std::string gpu;
  /// For --test.
  fs::path script;

  /// Set by `anonymise`, which also lists what of the original is left.
  bool anonymous = false;
  Words kept;
  double seconds = 0;

  /// "cicc crashes in pass ... (CUDA 13.0)".
  std::string title() const;
  /// The failure, with what the explanation has added to it.
  Failure failure() const;
};

/// "nvcc -arch=sm_80 -ptx repro.cu".
std::string plainCommand(const Command &command);

/// The first line of the host compiler's --version; empty if the compile ran none.
std::string hostCompilerOf(const Compile &compile);

std::string demangled(const std::string &name);

Json toJson(const Report &report);
std::string toMarkdown(const Report &report);
/// For the terminal. `folder` is where the files went, if anywhere.
std::string toSummary(const Report &report, const fs::path &folder);
/// repro.sh.
std::string toScript(const Report &report, const Command &command);

} // namespace cushrink
