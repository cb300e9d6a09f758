#pragma once

#include "cushrink/system/text.h"

#include <filesystem>
#include <optional>
#include <utility>

namespace cushrink {

namespace fs = std::filesystem;

/// Owns a file descriptor.
class Descriptor {
public:
  explicit Descriptor(int number = -1) : number_(number) {}
  Descriptor(Descriptor &&other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor &operator=(Descriptor &&other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor();
  int get() const { return number_; }
  explicit operator bool() const { return number_ >= 0; }

private:
  int number_;
};

struct Pipe {
  Descriptor reading;
  Descriptor writing;
};

/// Neither end passes to a program that is started.
Pipe openPipe();

/// A pair of sockets: our end, and a child's.
struct Channel {
  Descriptor ours;
  Descriptor theirs;
};

/// `type` is as for socket(2).
Channel openChannel(int type);

std::string readFile(const fs::path &path);
std::optional<std::string> tryReadFile(const fs::path &path);

/// A plain write, for scratch files. Creates the folders above the file.
void writeFile(const fs::path &path, StringRef bytes);

/// A reader sees the old file or the new one, whenever this process dies.
void writeAtomically(const fs::path &path, StringRef bytes, bool executable = false);

/// Whether `writeAtomically` could have left this file behind when it was killed.
bool isUnfinishedWrite(const fs::path &path);

/// An exclusive lock that ends with the descriptor or the process; empty if another process holds it.
Descriptor tryLock(const fs::path &path);

/// Makes an output folder, and locks it, or else the file of this name in it. Throws if another run has it.
Descriptor lockFolder(const fs::path &folder, const std::string &name = "");

/// The entries of a folder in name order; none if it cannot be read.
std::vector<fs::path> entriesOf(const fs::path &folder);

/// Such as ".ll", in lower case however the file's name spells it.
std::string suffixOf(const fs::path &path);

/// Whether the path starts with a drive letter or names a share.
bool isWindowsPath(StringRef path);
bool isFile(const fs::path &path);
bool isFolder(const fs::path &path);

/// The path with symbolic links resolved as far as it exists.
fs::path resolved(const fs::path &path);

/// Whether `path` is `folder` or lies below it. Both must be absolute and normal.
bool isWithin(const fs::path &path, const fs::path &folder);

/// The value of an environment variable; empty if unset.
std::string environmentValue(const char *name);

/// The absolute path of a program: a name is looked up in PATH, anything else is taken from `folder`.
std::optional<fs::path> findProgram(const std::string &name, const fs::path &folder = fs::current_path());

} // namespace cushrink
