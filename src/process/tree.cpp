#include "cushrink/process/tree.h"

#include "cushrink/system/files.h"

#include <csignal>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

namespace cushrink {
namespace {

/// The fields of a `stat` file in /proc, numbered as in proc(5).
class Status {
public:
  explicit Status(const fs::path &folder) : text_(tryReadFile(folder / "stat").value_or("")) {
    StringRef(text_).rsplit(") ").second.split(fields_, ' ');
  }
  StringRef text(std::size_t field) const { return field - 3 < fields_.size() ? fields_[field - 3] : ""; }
  StringRef program() const { return StringRef(text_).rsplit(") ").first.split('(').second; }
  std::uint64_t number(std::size_t field) const {
    std::uint64_t value = 0;
    return text(field).getAsInteger(10, value) ? 0 : value;
  }

private:
  std::string text_;
  llvm::SmallVector<StringRef, 52> fields_;
};

constexpr std::size_t state = 3, parent = 4, userTicks = 14, systemTicks = 15, startTicks = 22,
                      residentPages = 24;

void addChildren(pid_t process, const std::vector<fs::path> &threads, std::vector<pid_t> &found) {
  static const bool kernelListsChildren = fs::exists("/proc/thread-self/children");
  pid_t child = 0;
  if (!kernelListsChildren) {
    for (const fs::path &entry : entriesOf("/proc"))
      if (llvm::to_integer(entry.filename().string(), child) &&
          std::cmp_equal(Status(entry).number(parent), process))
        found.push_back(child);
    return;
  }
  for (const fs::path &thread : threads) {
    const std::string listed = tryReadFile(thread / "children").value_or("");
    for (const StringRef word : llvm::split(listed, ' '))
      if (llvm::to_integer(word, child))
        found.push_back(child);
  }
}

} // namespace

std::optional<ProcessIdentity> ProcessIdentity::of(pid_t id) {
  const Status status(formatted("/proc/{}", id));
  return isOneOf(status.text(state), {"", "Z", "X"})
             ? std::nullopt
             : std::optional<ProcessIdentity>({id, status.number(startTicks)});
}

void ProcessIdentity::signal(int number) const {
  // The descriptor pins the process while it is compared. Linux has it since 5.3.
  const Descriptor pinned(static_cast<int>(syscall(SYS_pidfd_open, id, 0)));
  if (started != 0 && Status(formatted("/proc/{}", id)).number(startTicks) == started &&
      (!pinned || syscall(SYS_pidfd_send_signal, pinned.get(), number, nullptr, 0) != 0))
    kill(id, number);
}

double TreeUsage::cpuSeconds() const {
  double most = 0;
  for (const ProcessUsage &process : processes)
    most = std::max(most, process.cpuSeconds);
  return most;
}

std::uint64_t TreeUsage::residentBytes() const {
  std::uint64_t sum = 0;
  for (const ProcessUsage &process : processes)
    sum += process.residentBytes;
  return sum;
}

TreeUsage measureTree(pid_t root) {
  static const auto ticksPerSecond = static_cast<double>(sysconf(_SC_CLK_TCK));
  TreeUsage usage;
  std::vector<pid_t> found = {root};
  for (std::size_t next = 0; next < found.size(); ++next) {
    const pid_t process = found[next];
    const fs::path folder = formatted("/proc/{}", process);
    const Status status(folder);
    const auto ticks = static_cast<double>(status.number(userTicks) + status.number(systemTicks));
    usage.processes.push_back({{process, status.number(startTicks)},
                               status.program().str(),
                               ticks / ticksPerSecond,
                               status.number(residentPages) * sysconf(_SC_PAGESIZE)});
    const std::vector<fs::path> threads = entriesOf(folder / "task");
    // A stopped thread (T) is paused from outside, which is no hang either.
    usage.active = usage.active || llvm::any_of(threads, [](const fs::path &thread) {
                     return isOneOf(Status(thread).text(state), {"R", "D", "T"});
                   });
    addChildren(process, threads, found);
  }
  return usage;
}

void killTree(pid_t root) {
  // Stopped first, so that none can start another or lose its parent meanwhile.
  std::vector<ProcessIdentity> stopped;
  for (std::size_t known = SIZE_MAX; std::exchange(known, stopped.size()) != stopped.size();)
    for (const ProcessUsage &process : measureTree(root).processes)
      if (!llvm::is_contained(stopped, process.identity))
        stopped.emplace_back(process.identity).signal(SIGSTOP);
  for (const ProcessIdentity &process : stopped)
    process.signal(SIGKILL);
}

std::vector<pid_t> adoptedChildren() {
  std::vector<pid_t> children;
  addChildren(getpid(), {formatted("/proc/self/task/{}", getpid())}, children);
  return children;
}

void adoptOrphans() { prctl(PR_SET_CHILD_SUBREAPER, 1); }

void killOrphansOf(pid_t session) {
  for (bool found = true; std::exchange(found, false);) {
    for (const pid_t child : adoptedChildren()) {
      if (child == session || getsid(child) != session)
        continue;
      killTree(child);
      found = waitpid(child, nullptr, 0) > 0 || found;
    }
  }
}

} // namespace cushrink
