#pragma once

#include "cushrink/nvcc/command.h"
#include "cushrink/process/run.h"

namespace cushrink {

enum class Stage : std::uint8_t { Unknown, Preprocessor, Cudafe, Cicc, Ptxas, Nvlink, Host, Runtime };

StringRef nameOf(Stage stage);
/// The stage with this name, which is also its program's; else `Unknown`.
Stage stageNamed(StringRef name);

/// One of the programs that nvcc runs.
struct Step {
  Stage stage = Stage::Unknown;
  Words words;
  Words environment;
  /// What the step printed, where nvcc ran it with -v.
  std::string output;

  /// The file that the step reads, found by its suffix; empty if it reads none such.
  std::string inputEndingIn(StringRef suffix) const;
  std::string outputFile() const;
  /// "sm_80", for a step of one architecture.
  std::string architecture() const;
};

/// Reads what `nvcc --dryrun` or `nvcc -v` prints. Lines before the first step go to `preamble`.
std::vector<Step> parseSteps(StringRef output, std::string *preamble = nullptr);

/// The step before `consumer` that writes the file `consumer` reads with this suffix; null if there is none.
const Step *producerOf(const std::vector<Step> &steps, const Step &consumer, StringRef suffix);

/// Runs the command in its own folder with every file that it writes sent to `kept`.
Invocation invocationOf(const Command &command, const fs::path &kept, const Limits &limits);

Invocation invocationOf(const Step &step, const fs::path &folder, const Limits &limits);

/// The steps that the command would run, were its files kept in `kept`. None if it refuses to say.
std::vector<Step> planSteps(const Command &command, const fs::path &kept);

} // namespace cushrink
