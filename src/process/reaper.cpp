#include "cushrink/process/reaper.h"

#include "cushrink/process/message.h"
#include "cushrink/process/tree.h"
#include "cushrink/system/error.h"

#include <array>
#include <atomic>
#include <csignal>
#include <fcntl.h>
#include <map>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

namespace cushrink {
namespace {

void removeTree(const fs::path &folder) {
  std::error_code ignored;
  fs::remove_all(folder, ignored);
}

constexpr const char *daemonsFile = "daemons";

void removeScratch(const fs::path &scratch) {
  const std::string noted = tryReadFile(scratch / daemonsFile).value_or("");
  std::string_view bytes = noted;
  const auto daemons = decodeMessage<std::vector<ProcessIdentity>>(bytes);
  if (!daemons || llvm::none_of(*daemons, std::mem_fn(&ProcessIdentity::isAlive))) {
    removeTree(scratch);
    return;
  }
  for (const fs::path &entry : entriesOf(scratch))
    if (entry.extension() != ".so" && !isOneOf(entry.filename().string(), {daemonsFile, "locked"}))
      removeTree(entry);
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
        removeScratch(entry);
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
  std::map<pid_t, std::optional<ProcessIdentity>> children;
  for (pid_t message = 0; recv(channel, &message, sizeof message, MSG_WAITALL) == sizeof message;) {
    if (message > 0)
      children[message] = ProcessIdentity::of(message);
    else
      children.erase(-message);
  }
  for (const auto &[id, identity] : children)
    if (identity && identity->isAlive())
      killTree(id);
  // No process gets the id of a session that still has a member.
  for (const fs::path &entry : children.empty() ? std::vector<fs::path>() : entriesOf("/proc"))
    if (pid_t id = 0; llvm::to_integer(entry.filename().string(), id) && children.contains(getsid(id)))
      killTree(id);
  // A dying compiler can still create a file.
  constexpr int attempts = 10;
  constexpr int microsecondsBetween = 20'000;
  for (int attempt = 0; attempt < attempts && isFolder(scratch); ++attempt) {
    removeScratch(scratch);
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
    id = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) == 0 ? fork() : -1;
    if (id < 0)
      throw Error("cannot start a process: {}", std::generic_category().message(errno));
    if (id == 0)
      reap(ends[1], scratch);
    close(ends[1]);
    channel = Descriptor(ends[0]);
    lock = tryLock(scratch);
    writeFile(scratch / "locked", "");
  }
  ~Reaper() { removeScratch(scratch); }
  void tell(pid_t message) const { send(channel.get(), &message, sizeof message, MSG_NOSIGNAL); }

  pid_t id = 0;
  fs::path scratch;
  Descriptor lock;
  Descriptor channel;
};

const Reaper &reaper() {
  static const Reaper instance;
  return instance;
}

} // namespace

const fs::path &scratchRoot() { return reaper().scratch; }
void watchChild(pid_t child) { reaper().tell(child); }
void forgetChild(pid_t child) { reaper().tell(-child); }

void keepLibrariesForDaemons() {
  std::vector<ProcessIdentity> daemons;
  for (const pid_t child : adoptedChildren())
    if (const auto alive = child != reaper().id ? ProcessIdentity::of(child) : std::nullopt)
      daemons.push_back(*alive);
  if (!daemons.empty())
    writeFile(scratchRoot() / daemonsFile, encodeMessage(daemons));
}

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
