#pragma once

#include "cushrink/compiler/run/step.h"
#include "cushrink/compiler/toolkit/toolkit.h"
#include "cushrink/failure/classify.h"
#include "cushrink/process/reaper.h"
#include "cushrink/process/runner.h"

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
  /// For `compileTowards`: a step is taken to hang after this long, and the time to read its input.
  struct Suspicion {
    double seconds = HUGE_VAL;
    double bytesPerSecond = 1;
  } suspicion;
  /// Similar texts will follow, so a shortcut may keep a checkpoint, and with it one memory layout.
  bool oneOfMany = false;
  /// A shortcut gives the culprit at least this many times what the steps before it took.
  double timesLeadIn = 0;

  /// Runs one step under these conditions, and reads what it did.
  Observation observe(const Invocation &invocation, Circumstances circumstances, const Runner &runner) const;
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
  /// How many runs before this one compiled the same command.
  int missedRuns = 0;
  /// The mangled name of the function that the compiler was working on, if it was asked to say.
  std::optional<std::string> suspect;
  /// Holds the intermediate files and, as `output`, the result.
  ScratchFolder kept;

  /// The size of the largest preprocessed file; 0 if none was kept.
  std::size_t inputBytes() const;
};

/// Runs the command once, writing nothing outside scratch space.
Compile compile(const Command &command, const Conditions &conditions, const Runner &runner);

/// As `Compiler::compileTowards`.
std::optional<Compile> compileTowards(const Failure &goal, const Command &command,
                                      const Conditions &conditions, const Runner &runner);

/// The same command on sources with nothing in them, as far as `goal` if there is one. What that does is the
/// fault of no source.
Observation compileEmpty(const Command &command, const Conditions &conditions, const Runner &runner,
                         const std::optional<Failure> &goal = {});

/// What the user asked for.
struct Task {
  Command command;
  Toolkit toolkit;
  Conditions conditions;
  Runner runner;
  /// The versions, whole or in part, that a sweep tries beside `toolkit`; none for all.
  Words sweptToolkits;

  Task withCommand(Command other) const {
    return {std::move(other), toolkit, conditions, runner, sweptToolkits};
  }
};

} // namespace cushrink
