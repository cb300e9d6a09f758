#include "cushrink/batch/launch.h"

#include "cushrink/batch/record.h"
#include "cushrink/process/shell.h"
#include "cushrink/system/log.h"

#include <csignal>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

namespace cushrink {
namespace {

std::atomic<pid_t> child = 0;

/// Runs `work` in a child that gets the signals meant for us, and returns its wait status.
int inChild(llvm::function_ref<int()> work) {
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
  int status = 0;
  while (waitpid(started, &status, 0) < 0 && errno == EINTR) {
  }
  return status;
}

/// Returns only if the program cannot be run, with a shell's status for that.
int become(Words words) {
  execvp(words.front().c_str(), pointersTo(words).data());
  const int cause = errno;
  log::write(log::Level::Quiet,
             formatted("cushrink: cannot run {}: {}", words.front(), std::generic_category().message(cause)));
  return cause == ENOENT ? 127 : 126;
}

/// The compile is run a second time, so that the first could have the terminal to itself.
int record(const Words &words, const fs::path &records, const std::function<Conditions()> &getConditions,
           bool crashed) {
  try {
    const Conditions conditions = getConditions();
    Task task{parseCommand(words, fs::current_path()), {}, conditions};
    if (task.command.sources().empty())
      return 0;
    task.toolkit = bindToolkit(task.command, "");
    const Observation seen =
        (crashed ? findFailure(task.command, conditions) : compile(task.command, conditions)).observation;
    if (seen.failure)
      log::info("cushrink: {}; recorded as {}", seen.failure->phrase(), writeRecord(records, task, seen));
  } catch (const std::exception &error) {
    log::warn("cushrink could not record the failure: {}", error.what());
  }
  return 0;
}

} // namespace

int launch(const Words &words, const fs::path &records, const std::function<Conditions()> &conditions) {
  const int status = inChild([&] { return become(words); });
  if (status < 0)
    return become(words);
  const int code = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
  if (code != 0 && conditions &&
      !llvm::is_contained({126, 127, 128 + SIGINT, 128 + SIGTERM, 128 + SIGHUP}, code))
    inChild([&] { return record(words, records, conditions, code > 128); });
  if (WIFSIGNALED(status)) {
    const rlimit noCoreDump = {};
    setrlimit(RLIMIT_CORE, &noCoreDump);
    std::signal(WTERMSIG(status), SIG_DFL);
    raise(WTERMSIG(status));
  }
  return code;
}

} // namespace cushrink
