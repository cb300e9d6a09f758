#include "cushrink/system/files.h"

#include "cushrink/system/error.h"

#include <llvm/Support/FileSystem.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/Program.h>

#include <cstring>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <thread>
#include <unistd.h>

namespace cushrink {
namespace {

constexpr StringRef unfinishedPrefix = ".cushrink-partial-";

std::error_code writeAll(int descriptor, StringRef bytes) {
  llvm::raw_fd_ostream out(descriptor, /*shouldClose=*/false, /*unbuffered=*/true);
  out << bytes;
  const std::error_code failure = out.error();
  out.clear_error();
  return failure;
}

} // namespace

Descriptor::~Descriptor() {
  if (number_ >= 0)
    close(number_);
}

Pipe openPipe() {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0)
    throw Error("cannot make a pipe: {}", std::generic_category().message(errno));
  return {Descriptor(ends[0]), Descriptor(ends[1])};
}

Channel openChannel(int type) {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, type | SOCK_CLOEXEC, 0, ends.data()) != 0)
    throw Error("cannot make a socket: {}", std::generic_category().message(errno));
  return {Descriptor(ends[0]), Descriptor(ends[1])};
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
  std::error_code failure;
  if (path.has_parent_path() && !isFolder(path.parent_path()))
    fs::create_directories(path.parent_path(), failure);
  // A new inode, because ext4 flushes a file that is truncated and written again.
  unlink(path.c_str());
  const Descriptor file(open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666));
  if ((failure = file ? writeAll(file.get(), bytes) : llvm::errnoAsErrorCode()))
    throw Error("cannot write {}: {}", path, failure.message());
}

void writeAtomically(const fs::path &path, StringRef bytes, bool executable) {
  std::error_code ignored;
  fs::create_directories(path.parent_path(), ignored);
  // TempFile would replace a % in the folder's name too, so the folder is reached through a descriptor.
  const Descriptor folder(
      open(path.has_parent_path() ? path.parent_path().c_str() : ".", O_PATH | O_CLOEXEC));
  if (!folder)
    throw Error("cannot write {}: {}", path, std::generic_category().message(errno));
  auto partial = llvm::sys::fs::TempFile::create(
      formatted("/proc/self/fd/{}/{}%%%%%%%%%%%%", folder.get(), unfinishedPrefix), executable ? 0777 : 0666);
  if (!partial)
    throw Error("cannot write {}: {}", path, llvm::toString(partial.takeError()));
  const std::error_code failure = writeAll(partial->FD, bytes);
  if (llvm::Error error = failure ? llvm::joinErrors(llvm::errorCodeToError(failure), partial->discard())
                                  : partial->keep(path.string()))
    throw Error("cannot write {}: {}", path, llvm::toString(std::move(error)));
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

Descriptor lockFolder(const fs::path &folder, const std::string &name) {
  std::error_code failure;
  fs::create_directories(folder, failure);
  if (failure || !isFolder(folder))
    throw Error("cannot make the output folder {}: {}; choose another with -o", folder,
                failure ? failure.message() : "it is a file");
  // A run that has just been killed takes a moment to die.
  constexpr int tries = 40;
  for (int tried = 0; tried < tries; ++tried, std::this_thread::sleep_for(std::chrono::milliseconds(50)))
    if (Descriptor lock = tryLock(folder / name))
      return lock;
  throw Error("another cushrink is writing to {}; wait for it, or choose another folder with -o", folder);
}

std::vector<fs::path> entriesOf(const fs::path &folder) {
  std::vector<fs::path> entries;
  std::error_code failure;
  for (fs::directory_iterator entry(folder, failure), end; !failure && entry != end; entry.increment(failure))
    entries.push_back(entry->path());
  llvm::sort(entries);
  return entries;
}

std::string suffixOf(const fs::path &path) { return StringRef(path.extension().native()).lower(); }

bool isWindowsPath(StringRef path) {
  return (path.size() > 2 && llvm::isAlpha(path[0]) && startsWithAny(path.drop_front(), {":\\", ":/"})) ||
         path.starts_with("\\\\");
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
