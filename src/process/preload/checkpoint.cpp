// Preloaded into a compiler: once it has read the opening of its input, leaves a paused copy of it behind,
// which makes a further copy for each input with the same opening. checkpoints.cpp is the other end.
// After the input is opened nothing here allocates, so every copy has the heap of the first run.

#include "cushrink/process/checkpoint_protocol.h"

#include <cerrno>
#include <climits>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <dlfcn.h>
#include <fcntl.h>
#include <sched.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

// NOLINTBEGIN(modernize-avoid-c-arrays)
namespace {

using namespace cushrink::checkpoint;

/// Null in any program but the one that was asked for, such as a wrapper script or its children.
const char *inputName() {
  const char *program = std::getenv(programVariable);
  return program != nullptr && std::strcmp(program, program_invocation_name) == 0 ? std::getenv(inputVariable)
                                                                                  : nullptr;
}

int input = -1;
std::size_t bytesToPause;
bool hasPaused;

/// As `fork`, but the copy is cushrink's child, so that cushrink can wait for it as for any other.
pid_t forkSibling() { return static_cast<pid_t>(syscall(SYS_clone, CLONE_PARENT | SIGCHLD, 0, 0, 0, 0)); }

std::size_t numberIn(const char *variable) {
  const char *value = std::getenv(variable);
  return value != nullptr ? std::strtoull(value, nullptr, 10) : 0;
}

/// A copy would lack them.
bool hasUnexpectedThreads() {
  constexpr nlink_t linksWhenEmpty = 2;
  struct stat threads = {};
  return stat("/proc/self/task", &threads) != 0 ||
         threads.st_nlink != linksWhenEmpty + numberIn(threadsVariable);
}

/// The descriptor for the next copy's output, or -1 once cushrink has gone.
int receive(char (&folder)[PATH_MAX]) {
  alignas(cmsghdr) char control[CMSG_SPACE(sizeof(int))] = {};
  iovec part = {folder, sizeof folder};
  msghdr message = {
      .msg_iov = &part, .msg_iovlen = 1, .msg_control = control, .msg_controllen = sizeof control};
  int output = -1;
  if (recvmsg(channel, &message, 0) > 0 && CMSG_FIRSTHDR(&message) != nullptr)
    std::memcpy(&output, CMSG_DATA(CMSG_FIRSTHDR(&message)), sizeof output);
  return output;
}

void moveTo(const char *folder, int output, off_t position) {
  const pid_t self = setsid();
  close(input);
  input = chdir(folder) == 0 ? open(inputName(), O_RDONLY) : -1;
  if (lseek(input, position, SEEK_SET) != position || write(output, &self, sizeof self) < 0)
    _exit(1);
  dup2(output, STDOUT_FILENO);
  dup2(output, STDERR_FILENO);
  close(output);
}

/// Returns only in the copies that it makes.
void serve(off_t position) {
  dup2(STDIN_FILENO, STDOUT_FILENO);
  dup2(STDIN_FILENO, STDERR_FILENO);
  char folder[PATH_MAX];
  for (int output = 0; (output = receive(folder)) >= 0; close(output))
    if (forkSibling() == 0) {
      moveTo(folder, output, position);
      return;
    }
  _exit(0);
}

void leaveCopy() {
  const off_t position = lseek(input, 0, SEEK_CUR);
  int detached[2] = {-1, -1};
  const pid_t copy = hasUnexpectedThreads() || pipe(detached) != 0 ? -1 : forkSibling();
  if (copy == 0)
    setsid();
  // This run's group is killed when it ends, so it waits until the copy has left that.
  close(detached[1]);
  char nothing = 0;
  [[maybe_unused]] const ssize_t got = read(detached[0], &nothing, 1);
  close(detached[0]);
  if (copy == 0)
    serve(position);
  char line[64];
  const int length = copy > 0 ? std::snprintf(line, sizeof line, "%s%d\n", marker, copy) : 0;
  [[maybe_unused]] const ssize_t written = write(STDERR_FILENO, line, length);
  close(channel);
}

ssize_t readInput(void * /*cookie*/, char *buffer, std::size_t size) {
  if (!hasPaused && bytesToPause == 0) {
    hasPaused = true;
    leaveCopy();
  }
  const ssize_t got = read(input, buffer, hasPaused || size < bytesToPause ? size : bytesToPause);
  bytesToPause -= hasPaused || got < 0 ? 0 : got;
  return got;
}

bool isInput(const char *path) {
  const char *name = inputName();
  const char *slash = std::strrchr(path, '/');
  return name != nullptr && std::strcmp(slash != nullptr ? slash + 1 : path, name) == 0;
}

} // namespace
// NOLINTEND(modernize-avoid-c-arrays)

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
extern "C" FILE *fopen(const char *path, const char *mode) {
  if (input >= 0 || !isInput(path) || (input = open(path, O_RDONLY)) < 0)
    return reinterpret_cast<decltype(&fopen)>(dlsym(RTLD_NEXT, "fopen"))(path, mode);
  bytesToPause = numberIn(bytesVariable);
  return fopencookie(nullptr, mode, {.read = readInput, .close = [](void *) { return close(input); }});
}

/// The paths that the compiler makes from its folder must hold in that of each copy.
extern "C" char *getcwd(char *buffer, std::size_t size) noexcept {
  if (inputName() == nullptr || buffer == nullptr || size <= std::strlen(ownFolder))
    return reinterpret_cast<decltype(&getcwd)>(dlsym(RTLD_NEXT, "getcwd"))(buffer, size);
  return static_cast<char *>(std::memcpy(buffer, ownFolder, std::strlen(ownFolder) + 1));
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
