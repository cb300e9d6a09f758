#pragma once

#include "cushrink/compiler/command/variation.h"
#include "cushrink/reduction/target.h"

namespace cushrink {

enum class CellResult : std::uint8_t { SameFailure, OtherFailure, Compiles, OrdinaryError, Unsupported };

StringRef nameOf(CellResult result);

/// The flags that can matter to a failure of this stage, the command's own among them.
std::vector<Variation> variationsFor(const Command &command, const Failure &failure);

struct Cell {
  Toolkit toolkit;
  Variation variation;
  CellResult result = CellResult::Unsupported;
  /// The other failure, or the error, in a line.
  std::string remark;
  /// The result is the original's, since the repro compiles here although that does not.
  bool onlyOriginal = false;
  /// What had to be added because the toolkit refuses the user's host compiler.
  Words hostFlags;
};

struct Sweep {
  /// The command as it is, on each toolkit, oldest first.
  std::vector<Cell> toolkits;
  /// Each variation on the user's toolkit; those that avoid the failure on the newest that has it, too.
  std::vector<Cell> flags;
  /// For wrong code: a cell that `Compiles` also gives the right result.
  bool ranPrograms = false;
  /// What the toolkits are releases of.
  StringRef product = "CUDA";
  bool hasMinorReleases = true;

  /// "same failure", "compiles", "correct".
  std::string wordsFor(CellResult result) const;

  /// Where the failure came in and where it was fixed, in words.
  std::string history() const;
};

/// Compiles the subject of a sweep with a command.
using TryCommand = std::function<Observation(const Command &, const Runner &)>;

/// Runs the trial for the cell's toolkit and variation, and notes the result in it.
void fill(Cell &cell, const Task &task, const Bug &bug, const TryCommand &compile);

/// `task.command` is known to show the bug on `task.toolkit`. `text` is what is compiled, where that is one
/// file.
Sweep sweep(const Task &task, const Bug &bug, const TryCommand &compile, StringRef text = "");

/// A repro can be more fragile than its original, so that a toolkit only seems to have fixed the bug. Runs
/// the task's own command on the toolkits that compile the repro: `everywhere`, or only next to those that
/// fail.
void confirmOnOriginal(Sweep &sweep, const Task &task, const Bug &bug, bool everywhere,
                       const TryCommand &compile);

} // namespace cushrink
