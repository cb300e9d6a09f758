#pragma once

#include "cushrink/system/files.h"

#include <llvm/ADT/StringSet.h>

#include <functional>
#include <mutex>

namespace cushrink {

/// A folder in which cushrink replaces or deletes only the files that it has written there, and that nobody
/// has changed since. Its ledger has a digest of each name with its bytes, so it tells nothing of either. A
/// file is entered before it is written, so a kill leaves no stray one. Any number of threads and processes
/// may share the folder. Names are relative to it.
class OwnedFolder {
public:
  static constexpr const char *ledgerName = ".cushrink-files";

  /// The names of the files that a release without a ledger has written to a folder.
  using FormerFiles = std::function<std::vector<fs::path>(const fs::path &folder)>;
  /// Writes nothing yet.
  explicit OwnedFolder(fs::path path, const FormerFiles &formerFiles = {});

  const fs::path &path() const { return path_; }
  bool owns(const fs::path &name) const;
  /// Throws if there is a file of this name that is not ours.
  void requireReplaceable(const fs::path &name) const;

  void write(const fs::path &name, StringRef bytes, bool executable = false) const;
  /// For a file that a child of ours is going to write.
  void reserve(const fs::path &name) const;

  /// Ours at this name or below it.
  std::vector<fs::path> filesIn(const fs::path &name) const;
  /// Deletes those, and the folders that this leaves empty.
  void remove(const fs::path &name) const;

private:
  void enter(const std::string &entry) const;
  bool hasEntry(const std::string &entry) const;

  fs::path path_;
  mutable std::mutex mutex_;
  mutable llvm::StringSet<> entries_;
  /// How much of the ledger has been read, and the entries that it is still to get.
  mutable std::uintmax_t bytesRead_ = 0;
  mutable std::string unsaved_;
};

/// The files in and below a folder, by their names relative to `base`. Links are not followed.
std::vector<fs::path> filesBelow(const fs::path &base, const fs::path &name);

} // namespace cushrink
