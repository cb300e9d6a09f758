#include "cushrink/process/reaper.h"

#include "cushrink/system/error.h"

#include <array>
#include <atomic>
#include <csignal>
#include <fcntl.h>
#include <set>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

namespace cushrink {
namespace {

void removeTree(const fs::path &folder) {
  std::error_code ignored;
  fs::remove_all(folder, ignored);
}

/// Removes the scratch space of runs that died together with their reaper. A live run holds a lock on its
/// own.
void removeAbandoned(const fs::path &parent) {
  for (const fs::path &entry : entriesOf(parent)) {
    struct stat status = {};
    if (!entry.filename().string().starts_with(scratchPrefix) || lstat(entry.c_str(), &status) != 0 ||
        !S_ISDIR(status.st_mode) || status.st_uid != getuid() || !isFile(entry / "locked"))
      continue;
    try {
      if (const Descriptor lock = tryLock(entry))
        removeTree(entry);
    } catch (const Error &) { // NOLINT(bugprone-empty-catch): another run has just removed it.
    }
  }
}

[[noreturn]] void reap(int channel, const fs::path &scratch) {
  setsid();
  for (const int signal : {SIGINT, SIGTERM, SIGHUP})
    std::signal(signal, SIG_IGN);
  // Whoever reads our parent's output must not wait for us.
  for (const fs::path &open : entriesOf("/proc/self/fd"))
    if (const int number = std::stoi(open.filename()); number != channel)
      close(number);
  std::set<pid_t> groups;
  for (pid_t message = 0; recv(channel, &message, sizeof message, MSG_WAITALL) == sizeof message;) {
    if (message > 0)
      groups.insert(message);
    else
      groups.erase(-message);
  }
  for (const pid_t group : groups)
    kill(-group, SIGKILL);
  // A dying compiler can still create a file.
  constexpr int attempts = 10;
  constexpr int microsecondsBetween = 20'000;
  for (int attempt = 0; attempt < attempts && isFolder(scratch); ++attempt) {
    removeTree(scratch);
    usleep(microsecondsBetween);
  }
  _exit(0);
}

struct Reaper {
  Reaper() {
    const std::string chosen = environmentValue("TMPDIR");
    const fs::path parent = fs::absolute(chosen.empty() ? "/tmp" : chosen);
    removeAbandoned(parent);
    std::string name = parent / (scratchPrefix + "XXXXXX").str();
    if (mkdtemp(name.data()) == nullptr)
      throw Error("cannot make a scratch folder in {}: {}; set TMPDIR to another place", parent,
                  std::generic_category().message(errno));
    scratch = name;
    std::array<int, 2> ends{};
    const pid_t child = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) == 0 ? fork() : -1;
    if (child < 0)
      throw Error("cannot start a process: {}", std::generic_category().message(errno));
    if (child == 0)
      reap(ends[1], scratch);
    close(ends[1]);
    channel = Descriptor(ends[0]);
    lock = tryLock(scratch);
    writeFile(scratch / "locked", "");
  }
  ~Reaper() { removeTree(scratch); }
  void tell(pid_t message) const { send(channel.get(), &message, sizeof message, MSG_NOSIGNAL); }

  fs::path scratch;
  Descriptor lock;
  Descriptor channel;
};

const Reaper &reaper() {
  static const Reaper instance;
  return instance;
}

} // namespace

void forbidCoreDumps() {
  const rlimit none = {};
  setrlimit(RLIMIT_CORE, &none);
}

const fs::path &scratchRoot() { return reaper().scratch; }
void watchGroup(pid_t group) { reaper().tell(group); }
void forgetGroup(pid_t group) { reaper().tell(-group); }

ScratchFolder::ScratchFolder() {
  static std::atomic<unsigned> made = 0;
  path_ = scratchRoot() / llvm::utohexstr(++made, true, 8);
  if (mkdir(path_.c_str(), 0700) != 0)
    throw Error("cannot write {}: {}", path_, std::generic_category().message(errno));
}

ScratchFolder::~ScratchFolder() {
  if (!path_.empty())
    removeTree(path_);
}

} // namespace cushrink
