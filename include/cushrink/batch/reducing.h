#pragma once

#include "cushrink/batch/groups.h"

namespace cushrink {

struct BatchSettings {
  const OwnedFolder &output;
  /// This program, which is run for each bug, so that one that goes wrong cannot stop the others.
  fs::path program;
  /// Options for each `cushrink reduce`, apart from -o, -j and --time-budget.
  Words reduceOptions;
  Runner runner;
  /// Why a group has no repro is then not written down, since that quotes the user's files.
  bool anonymous = false;
  /// The file through which the reductions share the runner's number of slots.
  fs::path slots;

  /// Seconds left for all of the reductions; none for no limit.
  std::optional<double> budget;
};

fs::path folderOf(const fs::path &output, const std::string &id);

/// The report of a group's reduction; null if it has no verified repro.
Json reportOf(const fs::path &output, const std::string &id);
/// Why a group has no repro, if a reason was noted.
std::string errorOf(const fs::path &output, const std::string &id);
/// Whether the group has been reduced to its end, on this night or an earlier one.
bool isReduced(const fs::path &output, const std::string &id);

/// Notes why a group has no repro; an empty reason clears the note.
void noteError(const OwnedFolder &output, const std::string &id, const std::string &error);

void noteError(const BatchSettings &settings, const std::string &id, const std::string &error);

std::vector<Group> unreduced(std::vector<Group> groups, const fs::path &output);

/// The command that reduces one occurrence of a group, but for -j.
Words reduceWords(const Group &group, const Occurrence &occurrence, const BatchSettings &settings,
                  std::optional<double> budget);

/// Reduces the groups that are not yet, sharing one pool of slots and, evenly, the time. Returns how many it
/// worked on.
std::size_t reduceGroups(const std::vector<Group> &groups, const BatchSettings &settings);

} // namespace cushrink
