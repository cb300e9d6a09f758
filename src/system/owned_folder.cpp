#include "cushrink/system/owned_folder.h"

#include "cushrink/system/error.h"

#include <fcntl.h>
#include <sys/file.h>

namespace cushrink {
namespace {

constexpr StringRef ledgerHeading = "cushrink ledger, schema ";
constexpr int ledgerSchema = 1;

std::string entryFor(const fs::path &name, StringRef contentDigest) {
  return digestOf(formatted("{}\n{}", name.lexically_normal(), contentDigest));
}

fs::file_type typeOf(const fs::path &path) {
  std::error_code ignored;
  return fs::symlink_status(path, ignored).type();
}

} // namespace

std::vector<fs::path> filesBelow(const fs::path &base, const fs::path &name) {
  if (typeOf(base / name) == fs::file_type::regular)
    return {name};
  std::vector<fs::path> files;
  if (typeOf(base / name) == fs::file_type::directory)
    for (const fs::path &entry : entriesOf(base / name))
      llvm::append_range(files, filesBelow(base, name / entry.filename()));
  return files;
}

OwnedFolder::OwnedFolder(fs::path path, const FormerFiles &formerFiles) : path_(std::move(path)) {
  if (!formerFiles || isFile(path_ / ledgerName))
    return;
  for (const fs::path &name : formerFiles(path_))
    if (const auto bytes = tryReadFile(path_ / name))
      unsaved_ += entries_.insert(entryFor(name, digestOf(*bytes))).first->getKey().str() + "\n";
}

bool OwnedFolder::hasEntry(const std::string &entry) const {
  const std::scoped_lock lock(mutex_);
  std::error_code missing;
  if (!entries_.contains(entry) && fs::file_size(path_ / ledgerName, missing) != bytesRead_ && !missing) {
    const std::string ledger = readFile(path_ / ledgerName);
    if (int schema = 0;
        !StringRef(ledger).split(ledgerHeading).second.consumeInteger(10, schema) && schema > ledgerSchema)
      throw Error("{} has schema {}, from a newer cushrink; this one reads up to {}", path_ / ledgerName,
                  schema, ledgerSchema);
    entries_.insert_range(linesOf(ledger));
    bytesRead_ = ledger.size();
  }
  return entries_.contains(entry);
}

void OwnedFolder::enter(const std::string &entry) const {
  if (const bool known = hasEntry(entry); known && isFile(path_ / ledgerName))
    return;
  const std::scoped_lock lock(mutex_);
  std::error_code ignored;
  fs::create_directories(path_, ignored);
  const Descriptor ledger(
      open((path_ / ledgerName).c_str(), O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0666));
  if (!ledger)
    throw Error("cannot write to {}: {}", path_, std::generic_category().message(errno));
  // Over NFS only a lock keeps two machines' lines apart.
  flock(ledger.get(), LOCK_EX);
  const std::string lines =
      (lseek(ledger.get(), 0, SEEK_END) == 0 ? formatted("{}{}\n", ledgerHeading, ledgerSchema) : "") +
      unsaved_ + entry + "\n";
  if (std::cmp_not_equal(::write(ledger.get(), lines.data(), lines.size()), lines.size()))
    throw Error("cannot write to {}: {}", path_, std::generic_category().message(errno));
  unsaved_.clear();
  entries_.insert(entry);
}

bool OwnedFolder::owns(const fs::path &name) const {
  if (typeOf(path_ / name) != fs::file_type::regular)
    return false;
  // Nothing of ours is larger, and a user's file may be too large to read.
  constexpr std::uintmax_t mostBytes = 1 << 30;
  std::error_code ignored;
  const auto bytes =
      fs::file_size(path_ / name, ignored) < mostBytes ? tryReadFile(path_ / name) : std::nullopt;
  return (bytes && hasEntry(entryFor(name, digestOf(*bytes)))) || hasEntry(entryFor(name, ""));
}

void OwnedFolder::requireReplaceable(const fs::path &name) const {
  if (const fs::file_type type = typeOf(path_ / name);
      type != fs::file_type::not_found && type != fs::file_type::none && !owns(name))
    throw Error(
        "{} was not written by cushrink, or has been changed since, and would be overwritten; move it, "
        "or choose another folder with -o",
        path_ / name);
}

void OwnedFolder::write(const fs::path &name, StringRef bytes, bool executable) const {
  requireReplaceable(name);
  enter(entryFor(name, digestOf(bytes)));
  writeAtomically(path_ / name, bytes, executable);
}

void OwnedFolder::reserve(const fs::path &name) const { enter(entryFor(name, "")); }

std::vector<fs::path> OwnedFolder::filesIn(const fs::path &name) const {
  std::vector<fs::path> files = filesBelow(path_, name);
  llvm::erase_if(files, [&](const fs::path &file) { return !owns(file) && !isUnfinishedWrite(file); });
  return files;
}

void OwnedFolder::remove(const fs::path &name) const {
  for (const fs::path &file : filesIn(name)) {
    // What showed a former release's files to be ours may be among those that go.
    if (!isFile(path_ / ledgerName))
      enter("");
    fs::remove(path_ / file);
    for (fs::path above = file.parent_path(); !above.empty() && rmdir((path_ / above).c_str()) == 0;)
      above = above.parent_path();
  }
  if (std::error_code ignored; name.empty() && entriesOf(path_) == std::vector{path_ / ledgerName})
    fs::remove_all(path_, ignored);
}

} // namespace cushrink
