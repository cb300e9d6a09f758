#pragma once

#include "cushrink/capture/build.h"
#include "cushrink/report/gate.h"
#include "cushrink/report/report.h"
#include "options.h"

namespace cushrink {

/// What `reduce`, `check` and `sweep` work on: one compile, from a command, a bare file or a recorded
/// failure.
class Subject {
public:
  /// A command that is not a compiler's own is run here, to find the compile that fails.
  Subject(const Options &options, const Runner &runner);

  Task task;

  /// Runs the compile, or looks for a failing one, and starts the report. Throws if there is no answer.
  Compile examine(Report &report);
  /// A report with nothing in it but the task.
  Report emptyReport() const;

  bool isRecorded() const { return restored_.has_value(); }
  /// The path that the user knows for one of the task's, and back.
  std::string usersPath(StringRef path) const;
  std::string tasksPath(StringRef path) const;
  /// Makes the report's paths the ones that the user knows.
  void restorePaths(Report &report) const;

private:
  void takeFile(const fs::path &file);
  void takeRecord(const Record &record, bool mayUseInPlace);
  void takeCall(const Words &words, const fs::path &folder);
  void takeBuild(const Words &words);

  const Options &options_;
  /// For a bare file: the flags among which to look for a failure.
  std::vector<Words> hunted_;
  /// For a recorded failure: where its files are now, and the command as it was.
  std::optional<ScratchFolder> restored_;
  std::optional<Command> recorded_;
  /// What a build did that had no failing compile.
  std::optional<Observation> settled_;
  /// A failure that a limit has already ended once.
  std::optional<Failure> endless_;
  std::optional<Report::FoundIn> foundIn_;
  Words findings_;
};

/// Prints the report in the form asked for, and returns the exit status.
int conclude(const Options &options, const Report &report, const Gate &gate = {});

} // namespace cushrink
