#pragma once

#include "cushrink/compiler/tactics.h"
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
  /// False if there was no time to try it on the user's source.
  bool tried = true;
  /// It was verified by assembling a kernel's PTX in that way, and replaying its wrong launch.
  bool onSavedLaunch = false;

  /// The user's command with it, if that is what was verified.
  Words command;
  /// The code that a workaround which keeps optimisation gives.
  std::optional<CodeSize> baseline;
  std::optional<SourceSetting> setting;

  /// What it costs, in a sentence or two; empty if nothing is known.
  std::string cost() const;
};

StringRef nameOf(Workaround::Type type);

/// "Add `-Xcicc -O1`".
std::string describe(const Variation &variation);

/// Puts the verified ones first and among them the mildest, and gives each that lowers optimisation its
/// baseline.
void rank(std::vector<Workaround> &workarounds);

/// Says whether there is time for one more compile of the user's source.
using HasTime = std::function<bool()>;

/// The first of the changes with which the task's command compiles, tried on a copy of the user's files
/// that shows the bug without them. The very first is tried whatever the time.
std::optional<Workaround> trySourceChanges(const Task &task, const Bug &bug,
                                           std::vector<SourceChange> changes, const TryCommand &compile,
                                           const HasTime &hasTime);

/// For each type, the cheapest way around the failure that the sweep shows. Each is tried on the task's own
/// command with `compile`; without that, the sweep was of that command itself. One for which `compile` has no
/// answer is listed as not tried.
std::vector<Workaround> workaroundsFrom(const Sweep &sweep, const Task &task, const TryCommand &compile,
                                        StringRef repro = "");

} // namespace cushrink
