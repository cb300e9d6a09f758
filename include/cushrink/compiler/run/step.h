#pragma once

#include "cushrink/failure/stage.h"
#include "cushrink/process/run.h"

namespace cushrink {

/// One of the programs that a compiler's driver runs.
struct Step {
  Stage stage = Stage::Unknown;
  Words words;
  Words environment;
  /// What the step printed, where the driver ran it.
  std::string output;

  /// The file that the step reads, found by its suffix; empty if it reads none such.
  std::string inputEndingIn(StringRef suffix) const;
  std::string outputFile() const;
  /// "sm_80", for a step of one architecture.
  std::string architecture() const;
};

Invocation invocationOf(const Step &step, const fs::path &folder, const Limits &limits);

} // namespace cushrink
