#pragma once

#include "cushrink/failure/check.h"
#include "cushrink/nvcc/toolkit.h"
#include "cushrink/reduce/oracle.h"
#include "cushrink/reduce/reading.h"

namespace cushrink {

/// What the user asked for.
struct Task {
  Command command;
  Toolkit toolkit;
  Conditions conditions;
  unsigned jobs = 1;
};

/// One way of reducing: a form of the input, the command for it, and an oracle.
struct Setup {
  Source source;
  /// Its inputs are the repro's files, and it has no folder.
  Command command;
  Dialect dialect;
  std::unique_ptr<Oracle> oracle;
};

/// What the last check of a repro showed.
struct Verification {
  bool reproduces = false;
  /// The compiler's output; for wrong code, the program's.
  std::string output;
  std::optional<Failure> failure;
  /// How many of how many plain runs failed.
  int failedRuns = 0;
  int runs = 0;
  /// For wrong code: what the reference builds print, and what compute-sanitizer says.
  std::string expectedOutput;
  std::string sanitizer;
  /// The repro is flaky although the original is not, and a slower setup may do better.
  bool couldBeSteadier = false;
  Signatures signatures;
};

/// What a reduction must preserve: a compiler failure, wrong code, or the verdict of the user's script.
class Target {
public:
  virtual ~Target() = default;

  virtual const Failure &failure() const = 0;
  /// How many setups there are. They are ordered from the fastest to the most faithful.
  virtual std::size_t setups() const = 0;
  /// Empty if it does not apply. `setbacks` counts the results that have not held up under `verify`.
  virtual std::optional<Setup> setup(std::size_t index, int setbacks) = 0;
  /// The mangled name of the function that the compiler was working on, if it can be found out.
  virtual std::string findSuspect() { return ""; }

  /// Whether the text still shows the failure under another command.
  virtual bool survives(const std::string &text, const Command &command) = 0;
  /// Checks the repro as its reader will: the plain command in an empty folder, under the user's own limits.
  virtual Verification verify(const std::string &text, const Command &command) = 0;
};

/// The command for a repro: the task's, on files named `repro.*`, with paths that hold from any folder.
Command reproCommandOf(const Task &task);

/// The dialect of a text that may still have `#include`s: Clang is given what those bring in as its prelude.
Dialect dialectOf(const std::string &text, const Command &command, Stage stage);

} // namespace cushrink
