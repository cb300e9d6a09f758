#pragma once

#include "cushrink/explain/source_changes.h"
#include "cushrink/explain/sweep.h"

namespace cushrink {

struct Workaround {
  /// Cheapest first.
  enum class Type : std::uint8_t { Source, Flag, Toolkit, LowerOptimisation };

  Type type = Type::Flag;
  std::string description;
  /// Whether the user's own command and source compile with it.
  bool verified = false;
  /// For a change to the source: a unified diff, for `patch -p0` in the command's folder or else in
  /// `applyIn`.
  std::string patch;
  fs::path applyIn;
  /// The file that the patch changes.
  fs::path file;
  /// For one that only adds flags: those.
  Words flags;
  /// Of the user's code, when built with it.
  std::optional<CodeSize> code;

  /// What it costs, in a sentence or two; empty if nothing is known.
  std::string cost() const;
};

StringRef nameOf(Workaround::Type type);

/// The first of the changes with which the task's command compiles, tried on a copy of the user's files
/// that shows the bug without them.
std::optional<Workaround> trySourceChanges(const Task &task, const Bug &bug,
                                           std::vector<SourceChange> changes, const Trial &compile);

/// For each type, the cheapest way around the failure that the sweep shows. Each is tried on the task's own
/// command with `compile`; without that, the sweep was of that command itself.
std::vector<Workaround> workaroundsFrom(const Sweep &sweep, const Task &task, const Trial &compile,
                                        StringRef repro = "");

} // namespace cushrink
