#pragma once

#include "cushrink/report/report.h"
#include "options.h"

namespace cushrink {

/// What `reduce`, `check` and `sweep` work on: a command, a bare file or a recorded failure.
class Subject {
public:
  explicit Subject(const Options &options);

  Task task;

  /// Runs the command, or looks for a failing one, and starts the report. Throws if there is no answer.
  Compile examine(Report &report);
  /// A report with nothing in it but the task.
  Report emptyReport() const;
  /// Makes the report's paths the ones that the user knows.
  void restorePaths(Report &report) const;

private:
  bool hunts_ = false;
  bool anyToolkit_ = false;
  /// For a recorded failure: where its files are now, and the command as it was.
  std::optional<ScratchFolder> restored_;
  Command recorded_;
};

/// Prints the report in the form asked for, and returns the exit status.
int conclude(const Options &options, const Report &report);

} // namespace cushrink
