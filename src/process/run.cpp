#include "cushrink/process/run.h"

#include "cushrink/process/checkpoint_protocol.h"
#include "cushrink/process/checkpoints.h"
#include "cushrink/process/embedded.h"
#include "cushrink/process/meter.h"
#include "cushrink/process/reaper.h"
#include "cushrink/process/shell.h"
#include "cushrink/process/tree.h"
#include "cushrink/system/error.h"
#include "cushrink/system/stopwatch.h"

#include <llvm/ADT/ScopeExit.h>

#include <array>
#include <csignal>
#include <fcntl.h>
#include <list>
#include <map>
#include <poll.h>
#include <spawn.h>
#include <sys/personality.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

namespace cushrink {
namespace {

constexpr std::size_t keptHeadBytes = 4 << 20;
constexpr std::size_t keptTailBytes = 1 << 20;

double cpuSecondsOf(const rusage &usage) {
  return static_cast<double>(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
         static_cast<double>(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1e6;
}

Words environmentFor(const Invocation &invocation, bool pauses) {
  std::map<StringRef, StringRef> variables;
  for (char **entry = environ; *entry != nullptr; ++entry)
    variables[StringRef(*entry).split('=').first] = *entry;
  const Words pausing = pauses ? Checkpoints::settingsFor(invocation) : Words();
  for (const StringRef change : llvm::concat<const std::string>(invocation.environment, pausing))
    variables[change.split('=').first] = change;
  std::string preload = variables["LD_PRELOAD"].str();
  if (invocation.tracesCrash)
    preload = withCrashHandler(StringRef(preload).split('=').second);
  if (pauses)
    preload = preloading(StringRef(preload).split('=').second, Checkpoints::library());
  variables["LD_PRELOAD"] = preload;
  Words result;
  for (const StringRef setting : llvm::make_second_range(variables))
    if (setting.contains('='))
      result.push_back(setting.str());
  return result;
}

/// With a `channel`, the run leaves a checkpoint.
pid_t spawn(const Invocation &invocation, int output, const Descriptor &channel) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, output, STDERR_FILENO);
  if (channel)
    posix_spawn_file_actions_adddup2(&actions, channel.get(), checkpoint::channel);
  if (!invocation.folder.empty())
    posix_spawn_file_actions_addchdir_np(&actions, invocation.folder.c_str());
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);

  Words words = invocation.words;
  Words environment = environmentFor(invocation, static_cast<bool>(channel));
  // The personality belongs to this thread and passes to the child. A container may refuse it.
  const int usual = personality(0xffffffff);
  const bool steadied = invocation.steady && usual >= 0 && personality(usual | ADDR_NO_RANDOMIZE) >= 0;
  pid_t child = 0;
  const int failure = posix_spawnp(&child, words.front().c_str(), &actions, &attributes,
                                   pointersTo(words).data(), pointersTo(environment).data());
  if (steadied)
    personality(usual);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (failure != 0)
    throw Error("cannot run {}: {}", words.front(), std::generic_category().message(failure));
  return child;
}

/// Reads what is there. Returns false at the end of the output.
bool collect(int from, const Invocation &invocation, std::string &output) {
  std::array<char, 1 << 16> buffer; // NOLINT(cppcoreguidelines-pro-type-member-init)
  const ssize_t size = read(from, buffer.data(), buffer.size());
  if (size > 0)
    output.append(buffer.data(), size);
  if (size > 0 && invocation.watch)
    invocation.watch(StringRef(buffer.data(), size));
  if (output.size() > keptHeadBytes + 2 * keptTailBytes)
    output.replace(keptHeadBytes, output.size() - keptHeadBytes - keptTailBytes, "\n[output cut]\n");
  return size > 0;
}

bool hasEnded(pid_t child) {
  siginfo_t info = {};
  return waitid(P_PID, child, &info, WEXITED | WNOHANG | WNOWAIT) != 0 || info.si_pid != 0;
}

/// Collects output until the child ends or passes a limit; `outcome.ending` then names the limit.
void supervise(pid_t child, int output, const Invocation &invocation, const StopRequest *stop,
               Outcome &outcome) {
  const Descriptor ended(static_cast<int>(syscall(SYS_pidfd_open, child, 0)));
  std::array<pollfd, 2> waits = {{{output, POLLIN, 0}, {ended.get(), POLLIN, 0}}};
  Stopwatch sinceSample;
  Meter meter(invocation.limits);
  while (outcome.ending == Ending::Exited && !hasEnded(child)) {
    // Without a pidfd (before Linux 5.3) nothing wakes us once the output is closed.
    poll(waits.data(), waits.size(),
         !ended && waits[0].fd < 0 ? 1 : static_cast<int>(Meter::sampleSeconds * 1000));
    if (waits[0].revents != 0 && !collect(output, invocation, outcome.output))
      waits[0].fd = -1;
    if (stop != nullptr)
      stop->throwIfMade();
    if (const double waited = sinceSample.seconds(); waited >= Meter::sampleSeconds) {
      if (invocation.watch)
        invocation.watch("");
      if (invocation.limits.bytes != Limits::none().bytes)
        outcome.ending = meter.add(measureTree(child), waited).value_or(Ending::Exited);
      sinceSample = {};
    }
  }
  outcome.peakBytes = meter.peakBytes();
  outcome.blame = meter.blame();
}

/// Kills what is left of the tree, descendants that have left the group included, and returns the wait
/// status.
int finish(pid_t child, Outcome &outcome) {
  const TreeUsage left = hasEnded(child) ? TreeUsage() : measureTree(child);
  kill(-child, SIGKILL);
  for (const ProcessUsage &process : left.processes)
    kill(process.id, SIGKILL);
  forgetGroup(child);
  int status = 0;
  rusage usage = {};
  wait4(child, &status, 0, &usage);
  // A child starts with our own peak as its peak, so only a higher figure says anything about it.
  if (const std::uint64_t peak = usage.ru_maxrss * 1024ULL; peak > usageOfThisProcess().peakBytes)
    outcome.peakBytes = std::max(outcome.peakBytes, peak);
  outcome.cpuSeconds = std::max(cpuSecondsOf(usage), left.cpuSeconds());
  return status;
}

} // namespace

Outcome run(const Invocation &invocation, const StopRequest *stop, llvm::ArrayRef<std::stop_token> cancels,
            Checkpoints *checkpoints) {
  const auto cancelled = [&] { return llvm::any_of(cancels, std::mem_fn(&std::stop_token::stop_requested)); };
  if (stop != nullptr)
    stop->throwIfMade();
  if (cancelled())
    return {.ending = Ending::Cancelled};
  scratchRoot();
  forbidCoreDumps();
  const Stopwatch stopwatch;
  const bool mayPause = checkpoints != nullptr && invocation.opening;
  Descriptor output;
  Checkpoints::Channel channel;
  pid_t child = mayPause ? checkpoints->resume(invocation, output) : 0;
  if (child == 0) {
    Pipe pipe = openPipe();
    channel = mayPause ? Checkpoints::openChannel() : Checkpoints::Channel();
    child = spawn(invocation, pipe.writing.get(), std::exchange(channel.theirs, Descriptor()));
    output = std::move(pipe.reading);
  }
  watchGroup(child);
  Outcome outcome;
  int status = 0;
  {
    const llvm::scope_exit cleanUp([&] { status = finish(child, outcome); });
    const auto killChild = [&] { kill(-child, SIGKILL); };
    std::list<std::stop_callback<decltype(killChild)>> onCancel;
    for (const std::stop_token &cancel : cancels)
      onCancel.emplace_back(cancel, killChild);
    supervise(child, output.get(), invocation, stop, outcome);
  }
  fcntl(output.get(), F_SETFL, O_NONBLOCK);
  // A pipe holds at most 1 MB; a writer that escaped the kill could go on for ever.
  constexpr int readsOfAFullPipe = 32;
  for (int reads = 0; reads < readsOfAFullPipe && collect(output.get(), invocation, outcome.output);)
    ++reads;
  outcome.seconds = stopwatch.seconds();
  if (channel.ours)
    checkpoints->keep(invocation, std::move(channel.ours), outcome.output);
  outcome.crash = takeCrashStack(outcome.output);
  outcome.status = WIFSIGNALED(status) ? WTERMSIG(status) : WEXITSTATUS(status);
  if (cancelled())
    outcome.ending = Ending::Cancelled;
  else if (outcome.ending == Ending::Exited && WIFSIGNALED(status))
    outcome.ending = Ending::Signalled;
  return outcome;
}

Usage usageOfThisProcess() {
  rusage usage = {};
  getrusage(RUSAGE_SELF, &usage);
  return {cpuSecondsOf(usage), usage.ru_maxrss * 1024ULL};
}

} // namespace cushrink
