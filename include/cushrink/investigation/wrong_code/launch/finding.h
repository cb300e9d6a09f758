#pragma once

#include "cushrink/investigation/wrong_code/differential.h"
#include "cushrink/investigation/wrong_code/gpu/difference.h"

namespace cushrink {

/// A program as one command builds it.
struct ProgramCode {
  ProgramCode(const Command &command, const Conditions &conditions, const Runner &runner);

  Compile compiled;
  std::vector<Module> modules;
  /// For each module, the text that cicc read and its architecture; no text if several files were linked into
  /// it.
  std::vector<std::pair<fs::path, std::string>> units;

  struct Run {
    std::size_t module;
    Memory memory;
  };
  /// Runs this build's code for the launch's kernel. Empty if it has none, or that fails.
  std::optional<Run> replay(const Launch &launch, Replayer &replayer) const;
};

/// A launch that the user's build gets wrong.
struct WrongLaunch {
  Launch launch;
  Difference difference;
  /// Those that get it right, as indices of `LaunchSearch::references`.
  std::vector<std::size_t> references;
  /// The user's module that holds the kernel.
  std::size_t module = 0;

  /// "word 3 of the 80,000 bytes at 0x7f00 is -3 instead of -40".
  std::string describe() const;
};

/// Builds the program with the command and with each reference, records its launches, and replays each with
/// every build's code until one differs.
struct LaunchSearch {
  /// Without `given` references, ptxas is suspected first and then cicc. Throws if the program does not
  /// build.
  LaunchSearch(const Task &task, const std::vector<Reference> &given, const ProgramRun &how);

  std::vector<Reference> references;
  /// The user's, and then one for each reference.
  std::vector<std::optional<ProgramCode>> builds;
  std::unique_ptr<Replayer> replayer;

  std::optional<WrongLaunch> wrong;
  /// What compute-sanitizer has against the kernel in a reference build.
  std::string usersBug;
  /// Whether launches were saved, and each could be replayed.
  bool sawAll = false;
  /// Whether the program prints what the first reference build does, or that build's own output varies.
  bool behavesAlike = false;
  Words findings;

  /// Whether another build of the program gets the wrong launch right.
  bool isRightIn(const ProgramCode &code) const;
};

} // namespace cushrink
