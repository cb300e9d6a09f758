#include "cushrink/process/child.h"

#include "cushrink/process/embedded.h"
#include "cushrink/process/reaper.h"
#include "cushrink/process/shell.h"
#include "cushrink/process/tree.h"
#include "cushrink/system/error.h"

#include <csignal>
#include <fcntl.h>
#include <map>
#include <spawn.h>
#include <sys/personality.h>
#include <sys/wait.h>

namespace cushrink {
namespace {

Words environmentFor(const Invocation &invocation) {
  std::map<StringRef, StringRef> variables;
  for (char **entry = environ; *entry != nullptr; ++entry)
    variables[StringRef(*entry).split('=').first] = *entry;
  for (const StringRef change : invocation.environment)
    variables[change.split('=').first] = change;
  std::string preload = variables["LD_PRELOAD"].str();
  if (invocation.tracesCrash)
    preload = withCrashHandler(StringRef(preload).split('=').second);
  for (const std::string &library : invocation.preloads)
    preload = preloading(StringRef(preload).split('=').second, library);
  variables["LD_PRELOAD"] = preload;
  Words result;
  for (const StringRef setting : llvm::make_second_range(variables))
    if (setting.contains('='))
      result.push_back(setting.str());
  return result;
}

} // namespace

void allowCoreDumps(bool allowed) {
  static const rlimit inherited = [] {
    rlimit limit = {};
    getrlimit(RLIMIT_CORE, &limit);
    return limit;
  }();
  const rlimit limit = {allowed ? inherited.rlim_cur : 0, inherited.rlim_max};
  setrlimit(RLIMIT_CORE, &limit);
}

Child::Child(const Invocation &invocation, int output, const Descriptor &channel) {
  scratchRoot();
  adoptOrphans();
  allowCoreDumps(false);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, output, STDERR_FILENO);
  if (channel)
    posix_spawn_file_actions_adddup2(&actions, channel.get(), channelNumber);
  if (!invocation.folder.empty())
    posix_spawn_file_actions_addchdir_np(&actions, invocation.folder.c_str());
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  const sigset_t none = {};
  posix_spawnattr_setsigmask(&attributes, &none);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK);

  Words words = invocation.words;
  Words environment = environmentFor(invocation);
  // The personality belongs to this thread and passes to the child. A container may refuse it.
  const int usual = personality(0xffffffff);
  const bool steadied = invocation.steady && usual >= 0 && personality(usual | ADDR_NO_RANDOMIZE) >= 0;
  const int failure = posix_spawnp(&id_, words.front().c_str(), &actions, &attributes,
                                   pointersTo(words).data(), pointersTo(environment).data());
  if (steadied)
    personality(usual);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (failure != 0)
    throw Error("cannot run {}: {}", words.front(), std::generic_category().message(failure));
  watchChild(id_);
}

Child::Child(pid_t id) : id_(id) { watchChild(id); }

bool Child::hasEnded() const {
  siginfo_t info = {};
  return waitid(P_PID, id_, &info, WEXITED | WNOHANG | WNOWAIT) != 0 || info.si_pid != 0;
}

Child::End Child::finish() {
  End end;
  if (id_ == 0)
    return end;
  if (!hasEnded()) {
    end.cpuSeconds = measureTree(id_).cpuSeconds();
    killTree(id_);
  }
  // Until it is reaped, its id names only its own group and session.
  siginfo_t info = {};
  if (waitid(P_PID, id_, &info, WEXITED | WNOWAIT) == 0) {
    kill(-id_, SIGKILL);
    killOrphansOf(id_);
  }
  forgetChild(id_);
  wait4(std::exchange(id_, 0), &end.waitStatus, 0, &end.usage);
  return end;
}

} // namespace cushrink
