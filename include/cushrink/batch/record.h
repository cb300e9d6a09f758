#pragma once

#include "cushrink/nvcc/snapshot.h"
#include "cushrink/reduce/target.h"

/// A recorded failure is a JSON file. The source files that it lists lie beside it in `files/`, named by
/// their digest, so that forty failures share one copy of each header.
namespace cushrink {

struct Record {
  fs::path path;
  Command command;
  std::string toolkitVersion;
  Failure failure;
  double seconds = 0;
  /// The digest of each file, by its absolute path; read only when asked for.
  std::map<std::string, std::string> files;

  /// The main input, as an absolute path.
  std::string sourceFile() const;
  /// The same for two records whose compiles differ in nothing but names and places.
  std::string contentDigest() const;
};

/// Safe beside any number of other writers. Returns the record's path.
fs::path writeRecord(const fs::path &folder, const Task &task, const Observation &observation);

bool isRecordFile(const fs::path &path);
Record readRecord(const fs::path &path);
/// The record files in and below a folder, in order.
std::vector<fs::path> findRecords(const fs::path &folder);

/// Recreates the record's files below `root`, and returns the command that compiles them there.
Command restoreRecord(const Record &record, const fs::path &root);

/// The toolkit that the failure was recorded with, wherever it is on this machine.
Toolkit toolkitOf(const Record &record);

} // namespace cushrink
