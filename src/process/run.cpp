#include "cushrink/process/run.h"

#include "cushrink/process/checkpoints.h"
#include "cushrink/process/child.h"
#include "cushrink/process/meter.h"
#include "cushrink/process/tree.h"
#include "cushrink/system/stopwatch.h"

#include <llvm/ADT/ScopeExit.h>

#include <array>
#include <csignal>
#include <fcntl.h>
#include <list>
#include <map>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/resource.h>
#include <sys/socket.h>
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

/// Reads what is there. Returns false at the end of the output.
bool collect(int from, std::string &output) {
  std::array<char, 1 << 16> buffer; // NOLINT(cppcoreguidelines-pro-type-member-init)
  const ssize_t size = read(from, buffer.data(), buffer.size());
  appendOutput(output, StringRef(buffer.data(), std::max<ssize_t>(size, 0)));
  return size > 0;
}

/// Collects output until the child ends, is cancelled or passes a limit; `outcome.ending` then says which.
void follow(const Child &child, int output, const Limits &limits, const StopRequest *stop,
            llvm::ArrayRef<std::stop_token> cancels, Outcome &outcome) {
  const Descriptor ended(static_cast<int>(syscall(SYS_pidfd_open, child.id(), 0)));
  const Descriptor cancelled(eventfd(0, EFD_CLOEXEC));
  const auto wake = [&] { eventfd_write(cancelled.get(), 1); };
  std::list<std::stop_callback<decltype(wake)>> onCancel;
  for (const std::stop_token &cancel : cancels)
    onCancel.emplace_back(cancel, wake);
  std::array<pollfd, 3> waits = {
      {{output, POLLIN, 0}, {ended.get(), POLLIN, 0}, {cancelled.get(), POLLIN, 0}}};
  Stopwatch sinceSample;
  Meter meter(limits);
  while (outcome.ending == Ending::Exited && waits[2].revents == 0 && !child.hasEnded()) {
    // Without a pidfd (before Linux 5.3) nothing wakes us once the output is closed.
    poll(waits.data(), waits.size(),
         !ended && waits[0].fd < 0 ? 1 : static_cast<int>(Meter::sampleSeconds * 1000));
    std::string more;
    if (waits[0].revents != 0 && !collect(output, more))
      waits[0].fd = -1;
    meter.read(more);
    appendOutput(outcome.output, more);
    if (stop != nullptr)
      stop->throwIfMade();
    if (sinceSample.seconds() >= Meter::sampleSeconds && limits.bytes != Limits::none().bytes)
      outcome.ending = meter.add(measureTree(child.id()), std::exchange(sinceSample, {}).seconds())
                           .value_or(Ending::Exited);
  }
  outcome.peakBytes = meter.peakBytes();
  outcome.blame = meter.blame();
}

} // namespace

void appendOutput(std::string &output, StringRef more) {
  output += more;
  if (output.size() > keptHeadBytes + 2 * keptTailBytes)
    output.replace(keptHeadBytes, output.size() - keptHeadBytes - keptTailBytes, "\n[output cut]\n");
}

Outcome run(const Invocation &invocation, const StopRequest *stop, llvm::ArrayRef<std::stop_token> cancels,
            Checkpoints *checkpoints) {
  const auto cancelled = [&] { return llvm::any_of(cancels, std::mem_fn(&std::stop_token::stop_requested)); };
  if (stop != nullptr)
    stop->throwIfMade();
  if (cancelled())
    return {.ending = Ending::Cancelled};
  const Stopwatch stopwatch;
  const bool mayPause = checkpoints != nullptr && invocation.opening;
  Descriptor output;
  Channel channel;
  std::optional<Child> child;
  if (const pid_t resumed = mayPause ? checkpoints->resume(invocation, output) : 0) {
    child.emplace(resumed);
  } else {
    Pipe pipe = openPipe();
    channel = mayPause ? openChannel(SOCK_SEQPACKET) : Channel();
    child.emplace(mayPause ? Checkpoints::pausing(invocation) : invocation, pipe.writing.get(),
                  std::exchange(channel.theirs, Descriptor()));
    output = std::move(pipe.reading);
  }
  Outcome outcome;
  follow(*child, output.get(), invocation.limits, stop, cancels, outcome);
  const Child::End end = child->finish();
  // A child starts with our own peak as its peak, so only a higher figure says anything about it.
  if (const std::uint64_t peak = end.usage.ru_maxrss * 1024ULL; peak > usageOfThisProcess().peakBytes)
    outcome.peakBytes = std::max(outcome.peakBytes, peak);
  outcome.cpuSeconds = std::max(cpuSecondsOf(end.usage), end.cpuSeconds);
  fcntl(output.get(), F_SETFL, O_NONBLOCK);
  // A pipe holds at most 1 MB; a daemon could go on writing for ever.
  constexpr int readsOfAFullPipe = 32;
  for (int reads = 0; reads < readsOfAFullPipe && collect(output.get(), outcome.output);)
    ++reads;
  outcome.seconds = stopwatch.seconds();
  if (channel.ours)
    checkpoints->keep(invocation, std::move(channel.ours), outcome.output);
  outcome.crash = takeCrashStack(outcome.output);
  outcome.status = WIFSIGNALED(end.waitStatus) ? WTERMSIG(end.waitStatus) : WEXITSTATUS(end.waitStatus);
  if (cancelled())
    outcome.ending = Ending::Cancelled;
  else if (outcome.ending == Ending::Exited && WIFSIGNALED(end.waitStatus))
    outcome.ending = Ending::Signalled;
  return outcome;
}

Usage usageOfThisProcess() {
  rusage usage = {};
  getrusage(RUSAGE_SELF, &usage);
  return {cpuSecondsOf(usage), usage.ru_maxrss * 1024ULL};
}

} // namespace cushrink
