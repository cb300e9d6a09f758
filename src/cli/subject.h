#pragma once

#include "cushrink/capture/build.h"
#include "cushrink/capture/wsl.h"
#include "cushrink/compiler/cicc/import.h"
#include "cushrink/compiler/evidence.h"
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
  Compile examine(Report &report, llvm::function_ref<Compile(const Task &)> compileFirst = findFailure);
  /// A report with nothing in it but the task.
  Report emptyReport() const;

  /// Whether a patch to the user's files can be tried.
  bool hasUsersFiles() const { return !import_; }
  /// For a failure that only nvcc.exe shows: makes the task that of its source, and returns a test script.
  std::string windowsTest();
  /// Adds what there is to say of a repro whose input came from Windows.
  void addWindowsFindings(Report &report) const;

  bool isRecorded() const { return restored_.has_value(); }
  /// The path that the user knows for one of the task's, and back.
  std::string usersPath(StringRef path) const;
  std::string tasksPath(StringRef path) const;
  /// Makes the report's paths the ones that the user knows.
  void restorePaths(Report &report) const;

private:
  void takeCommand(const Words &words);
  void takeFile(const fs::path &file);
  void takeRecord(const Record &record, bool mayUseInPlace);
  void takeCall(const Words &words, const fs::path &folder);
  void takeBuild(const Words &words);
  // These four are in subject_foreign.cpp.
  /// False if the call is an ordinary one for Linux.
  bool takeForeignCall(const Words &words);
  void takePreprocessed(const fs::path &file, const Words &flags, const std::string &toolkit);
  /// The toolkit that the user or else the file asks for.
  std::string toolkitFor(const Provenance &provenance, const fs::path &file) const;
  void explainAbsence(Report &report) const;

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
  std::optional<Import> import_;
  std::optional<WslCall> wsl_;
  bool fromWindows_ = false;
  /// The program that the user's command named, where nvcc is run in its place.
  std::string standsFor_;
};

/// Prints the report in the form asked for, and returns the exit status.
int conclude(const Options &options, const Report &report, const Gate &gate = {});

} // namespace cushrink
