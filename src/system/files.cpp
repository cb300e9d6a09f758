#include "cushrink/system/files.h"

#include "cushrink/system/error.h"

#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/Program.h>

#include <cstring>
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

namespace cushrink {
namespace {

constexpr StringRef unfinishedPrefix = ".cushrink-partial-";

/// Returns errno, or 0.
int store(const fs::path &path, StringRef bytes, mode_t mode) {
  std::error_code failure;
  if (path.has_parent_path() && !isFolder(path.parent_path()))
    fs::create_directories(path.parent_path(), failure);
  if (failure)
    return failure.value();
  // A new inode, because ext4 flushes a file that is truncated and written again.
  unlink(path.c_str());
  const Descriptor file(open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, mode));
  if (!file)
    return errno;
  while (!bytes.empty()) {
    const ssize_t written = write(file.get(), bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR)
      return errno;
    bytes = bytes.drop_front(std::max<ssize_t>(written, 0));
  }
  return 0;
}

} // namespace

Descriptor::~Descriptor() {
  if (number_ >= 0)
    close(number_);
}

std::string readFile(const fs::path &path) {
  auto buffer = llvm::MemoryBuffer::getFileAsStream(path.string());
  if (!buffer)
    throw Error("cannot read {}: {}", path, buffer.getError().message());
  return (*buffer)->getBuffer().str();
}

std::optional<std::string> tryReadFile(const fs::path &path) {
  auto buffer = llvm::MemoryBuffer::getFileAsStream(path.string());
  return buffer ? std::optional((*buffer)->getBuffer().str()) : std::nullopt;
}

void writeFile(const fs::path &path, StringRef bytes) {
  if (const int failure = store(path, bytes, 0666))
    throw Error("cannot write {}: {}", path, std::generic_category().message(failure));
}

void writeAtomically(const fs::path &path, StringRef bytes, bool executable) {
  // Machines that share a folder can have equal thread ids, but not at the same nanosecond.
  const auto now = std::chrono::system_clock::now().time_since_epoch().count();
  const fs::path partial = path.parent_path() / formatted("{}{}-{}", unfinishedPrefix, gettid(), now);
  int failure = store(partial, bytes, executable ? 0777 : 0666);
  if (failure == 0 && rename(partial.c_str(), path.c_str()) != 0)
    failure = errno;
  if (failure != 0) {
    unlink(partial.c_str());
    throw Error("cannot write {}: {}", path, std::generic_category().message(failure));
  }
}

bool isUnfinishedWrite(const fs::path &path) {
  return path.filename().string().starts_with(unfinishedPrefix);
}

Descriptor tryLock(const fs::path &path) {
  Descriptor file(open(path.c_str(), (isFolder(path) ? O_RDONLY : O_RDWR | O_CREAT) | O_CLOEXEC, 0666));
  if (!file)
    throw Error("cannot write {}: {}", path, std::generic_category().message(errno));
  // Some network file systems have no locks; only a lock that is held counts as a refusal.
  return flock(file.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK ? Descriptor() : std::move(file);
}

std::vector<fs::path> entriesOf(const fs::path &folder) {
  std::vector<fs::path> entries;
  std::error_code failure;
  for (fs::directory_iterator entry(folder, failure), end; !failure && entry != end; entry.increment(failure))
    entries.push_back(entry->path());
  llvm::sort(entries);
  return entries;
}

bool isFile(const fs::path &path) {
  std::error_code ignored;
  return fs::is_regular_file(path, ignored);
}

bool isFolder(const fs::path &path) {
  std::error_code ignored;
  return fs::is_directory(path, ignored);
}

fs::path resolved(const fs::path &path) {
  std::error_code failure;
  fs::path real = fs::weakly_canonical(path, failure);
  return failure ? path.lexically_normal() : real;
}

bool isWithin(const fs::path &path, const fs::path &folder) {
  const fs::path relative = path.lexically_relative(folder);
  return !relative.empty() && *relative.begin() != "..";
}

std::string environmentValue(const char *name) {
  const char *value = std::getenv(name);
  return value != nullptr ? value : "";
}

std::optional<fs::path> findProgram(const std::string &name, const fs::path &folder) {
  if (name.empty())
    return std::nullopt;
  const auto found = llvm::sys::findProgramByName(name);
  if (!found)
    return std::nullopt;
  const fs::path path = folder / *found;
  return isFile(path) && access(path.c_str(), X_OK) == 0 ? std::optional(path) : std::nullopt;
}

} // namespace cushrink
