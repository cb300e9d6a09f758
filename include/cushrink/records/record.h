#pragma once

#include "cushrink/compiler/sources/snapshot.h"
#include "cushrink/system/owned_folder.h"

#include <map>

namespace cushrink {

/// A recorded failure is a JSON file. The source files that it lists lie beside it in `files/`, named by
/// their digest, so that forty failures share one copy of each header.
struct Record {
  fs::path path;
  Command command;
  std::string toolkitVersion;
  Failure failure;
  double seconds = 0;
  /// The digest of each file, by its absolute path; read only when asked for.
  std::map<std::string, std::string> files;
  /// When it failed, in seconds since 1970; 0 in a record of the first release.
  double time = 0;

  /// The same for two records whose compiles differ in nothing but names and places.
  std::string contentDigest() const;
  /// Whether each of its files is still where it was, and as it was.
  bool isCurrent() const;
};

/// What a compile makes of what, as absolute paths. Another night's compile of the same is the same compile.
struct Product {
  std::string source;
  /// Empty if it is not known.
  std::string output;

  static Product of(const Command &command);
  static Product of(const Record &record);
  bool matches(const Product &other) const {
    return source == other.source && (output.empty() || other.output.empty() || output == other.output);
  }
};

inline void to_json(Json &json, const Product &product) {
  json = {{"source", product.source}, {"output", product.output}};
}
inline void from_json(const Json &json, Product &product) {
  product = {json.at("source"), json.at("output")};
}

/// The command with its settings replaced by the variables that a compiler reads. A build's others may be
/// secret.
Command withCompilersVariables(Command command);

/// Safe beside any number of other writers. Returns the record's path.
fs::path writeRecord(const fs::path &folder, const Command &command, StringRef toolkitVersion,
                     const Observation &observation, const Snapshot &files, double time = secondsSince1970());

/// Writes a record into a folder of an output folder, whose file it then is. A record of the same compile
/// that is someone else's stays, and serves if it has the same files.
fs::path writeRecord(const OwnedFolder &owner, const fs::path &folder, const Command &command,
                     StringRef toolkitVersion, const Observation &observation, const Snapshot &files,
                     double time = secondsSince1970());
/// Deletes the owner's records in that folder, and its copies of the files that no other record there needs.
void removeRecords(const OwnedFolder &owner, const fs::path &folder);

/// Says on standard error that a failure has been recorded.
void announce(const Failure &failure, const fs::path &record);

bool isRecordFile(const fs::path &path);
Record readRecord(const fs::path &path);
/// The record files in and below a folder, in order.
std::vector<fs::path> findRecords(const fs::path &folder);

/// Throws if the copy of a file is missing.
Snapshot filesOf(const Record &record);
/// The record's command, less what holds only on the machine that made it.
Command commandHere(const Record &record);

/// The toolkit that the failure was recorded with, wherever it is on this machine.
Toolkit toolkitOf(const Record &record);

/// A compile that succeeded leaves word in `passed/`, since only that can show a bug to be fixed.
struct Success {
  Command command;
  double time = 0;
};

void noteSuccess(const fs::path &folder, const Command &command);
/// Those in and below a folder.
std::vector<Success> findSuccesses(const fs::path &folder);

} // namespace cushrink
