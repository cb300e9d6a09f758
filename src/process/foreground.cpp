#include "cushrink/process/foreground.h"

#include "cushrink/process/meter.h"
#include "cushrink/process/shell.h"
#include "cushrink/system/log.h"
#include "cushrink/system/stopwatch.h"

#include <atomic>
#include <csignal>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

namespace cushrink {
namespace {

/// A signal handler takes no argument.
std::atomic<pid_t> child = 0;

} // namespace

int inForeground(llvm::function_ref<int()> work, const std::function<void(pid_t, double)> &watch) {
  const pid_t started = fork();
  if (started == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    for (const int signal : {SIGINT, SIGTERM, SIGHUP})
      if (std::signal(signal, SIG_DFL) == SIG_IGN)
        std::signal(signal, SIG_IGN);
    _exit(work());
  }
  if (started < 0)
    return -1;
  child = started;
  for (const int signal : {SIGINT, SIGTERM, SIGHUP})
    if (std::signal(signal, [](int received) { kill(child, received); }) == SIG_IGN)
      std::signal(signal, SIG_IGN);
  const Descriptor ended(watch ? static_cast<int>(syscall(SYS_pidfd_open, started, 0)) : -1);
  int status = 0;
  for (Stopwatch sinceWatch;;) {
    const pid_t reaped = waitpid(started, &status, watch ? WNOHANG : 0);
    if (reaped > 0 || (reaped < 0 && errno != EINTR))
      return status;
    pollfd wait = {ended.get(), POLLIN, 0};
    if (watch && poll(&wait, 1, static_cast<int>(Meter::sampleSeconds * 1000)) == 0)
      watch(started, std::exchange(sinceWatch, {}).seconds());
  }
}

int become(const std::string &program, Words words) {
  constexpr int notFound = 127, notExecutable = 126;
  execvp(program.c_str(), pointersTo(words).data());
  const int cause = errno;
  log::write(log::Level::Quiet,
             formatted("cushrink: cannot run {}: {}", program, std::generic_category().message(cause)));
  return cause == ENOENT ? notFound : notExecutable;
}

int shellStatusOf(int waitStatus) {
  return WIFSIGNALED(waitStatus) ? shellsSignalBase + WTERMSIG(waitStatus) : WEXITSTATUS(waitStatus);
}

int endLike(int waitStatus) {
  if (WIFSIGNALED(waitStatus)) {
    const rlimit noCoreDump = {};
    setrlimit(RLIMIT_CORE, &noCoreDump);
    std::signal(WTERMSIG(waitStatus), SIG_DFL);
    raise(WTERMSIG(waitStatus));
  }
  return shellStatusOf(waitStatus);
}

} // namespace cushrink
