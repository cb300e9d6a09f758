#pragma once

#include "cushrink/failure/classify.h"
#include "cushrink/process/reaper.h"

namespace cushrink {

/// How compiles are run and what counts as a failure.
struct Conditions {
  Limits limits;
  /// With a pattern, a matching line is the failure, whatever else happens.
  std::optional<Pattern> match;
  /// Address randomisation off: a crash that depends on addresses then happens always or never.
  bool steady = true;
  /// With `steady`, each number gives another fixed memory layout: a repeatable sample of what randomisation
  /// does.
  unsigned layout = 0;

  /// The invocation, set up to run under these conditions and to trace a crash.
  Invocation prepare(Invocation invocation) const;
};

/// One run of a whole command.
struct Compile {
  Observation observation;
  /// The steps that were started.
  std::vector<Step> steps;
  /// Which of them failed.
  std::optional<std::size_t> failingStep;
  /// Holds the intermediate files and, as `output`, the result.
  ScratchFolder kept;
};

/// Asks the host compiler, whose step is the last, whether the user's source had an error on the same line
/// before nvcc rewrote it.
bool sourceHasError(StringRef errorLine, const std::vector<Step> &steps, const fs::path &folder,
                    const Limits &limits);

/// Runs the command once, writing nothing outside scratch space.
Compile compile(const Command &command, const Conditions &conditions, const std::stop_token &cancel = {});

/// As `compile`, but a command that compiles quickly gets a few more chances, since some crashes are flaky.
Compile findFailure(const Command &command, const Conditions &conditions);

} // namespace cushrink
