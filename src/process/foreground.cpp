#include "cushrink/process/foreground.h"

#include "cushrink/process/child.h"
#include "cushrink/process/meter.h"
#include "cushrink/process/reaper.h"
#include "cushrink/process/shell.h"
#include "cushrink/system/log.h"
#include "cushrink/system/stopwatch.h"

#include <llvm/ADT/ScopeExit.h>

#include <csignal>
#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <termios.h>
#include <unistd.h>

namespace cushrink {
namespace {

/// All but those of job control, which must stop and start this process as they do the child.
sigset_t relayedSignals() {
  sigset_t signals;
  sigfillset(&signals);
  for (const int own : {SIGTSTP, SIGTTIN, SIGTTOU, SIGCONT})
    sigdelset(&signals, own);
  return signals;
}

/// A signal does not say whether it was sent to us or to our whole group, as Ctrl-C is. This idle member of
/// the group does, by having got it too. Signals must be blocked when it is made.
class GroupWitness {
public:
  GroupWitness() : channel_(openChannel(SOCK_SEQPACKET)), id_(fork()) {
    if (id_ != 0)
      return;
    channel_.ours = Descriptor();
    // So that `pkill cushrink` does not look like a signal to the group.
    prctl(PR_SET_NAME, "witness");
    for (int number = 0; read(channel_.theirs.get(), &number, sizeof number) > 0;) {
      sigset_t wanted = {};
      sigaddset(&wanted, number);
      constexpr timespec timeToArrive = {0, 30'000'000};
      number = sigtimedwait(&wanted, nullptr, &timeToArrive);
      send(channel_.theirs.get(), &number, sizeof number, MSG_NOSIGNAL);
    }
    _exit(0);
  }
  GroupWitness(const GroupWitness &) = delete;
  GroupWitness &operator=(const GroupWitness &) = delete;
  ~GroupWitness() {
    if (id_ > 0 && waitpid(id_, nullptr, WNOHANG) == 0 && kill(id_, SIGKILL) == 0)
      waitpid(id_, nullptr, 0);
  }

  bool hasGot(int number) {
    channel_.theirs = Descriptor();
    int got = 0;
    return send(channel_.ours.get(), &number, sizeof number, MSG_NOSIGNAL) > 0 &&
           read(channel_.ours.get(), &got, sizeof got) > 0 && got == number;
  }

private:
  Channel channel_;
  pid_t id_;
};

/// A terminal of the size of ours, which passes bytes as they are.
Pipe openTerminal() {
  Descriptor master(posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC));
  Descriptor slave(unlockpt(master.get()) == 0 ? open(ptsname(master.get()), O_RDWR | O_NOCTTY | O_CLOEXEC)
                                               : -1);
  termios modes = {};
  if (tcgetattr(slave.get(), &modes) != 0)
    return openPipe();
  modes.c_oflag &= ~OPOST;
  tcsetattr(slave.get(), TCSANOW, &modes);
  if (winsize size = {}; ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0)
    ioctl(slave.get(), TIOCSWINSZ, &size);
  return {std::move(master), std::move(slave)};
}

/// False unless there was some.
bool passOutput(const Descriptor &from, const Attendance &attendance) {
  std::array<char, 1 << 16> buffer; // NOLINT(cppcoreguidelines-pro-type-member-init)
  const ssize_t size = read(from.get(), buffer.data(), buffer.size());
  if (size > 0)
    attendance.output(StringRef(buffer.data(), size));
  return size > 0;
}

/// Reaps the orphans that have ended. The child is left, so that its id stays its own.
bool hasChildEnded(pid_t child) {
  for (;;) {
    siginfo_t info = {};
    if (waitid(P_ALL, 0, &info, WEXITED | WNOHANG | WNOWAIT) != 0 || info.si_pid == child)
      return true;
    if (info.si_pid == 0)
      return false;
    waitpid(info.si_pid, nullptr, 0);
  }
}

void attend(pid_t child, const Descriptor &output, GroupWitness &witness, const Attendance &attendance) {
  const sigset_t relayed = relayedSignals();
  const Descriptor signals(signalfd(-1, &relayed, SFD_CLOEXEC | SFD_NONBLOCK));
  std::array<pollfd, 2> waits = {{{signals.get(), POLLIN, 0}, {output.get(), POLLIN, 0}}};
  const bool looksAround = attendance.watch || attendance.stop != nullptr;
  Stopwatch sinceWatch;
  std::optional<Stopwatch> sinceStop;
  for (bool ended = false; !ended;) {
    poll(waits.data(), waits.size(), looksAround ? static_cast<int>(Meter::sampleSeconds * 1000) : -1);
    ended = hasChildEnded(child);
    for (signalfd_siginfo got = {}; read(signals.get(), &got, sizeof got) > 0;) {
      const auto number = static_cast<int>(got.ssi_signo);

      ended = ended || (number == SIGCHLD && hasChildEnded(child));
      if (number != SIGCHLD && (!witness.hasGot(number) || getpgid(child) != getpgrp()))
        kill(child, number);
      if (attendance.stop != nullptr && attendance.stop->isMadeBy(number))
        attendance.stop->make();
    }
    if (waits[1].revents != 0 && !passOutput(output, attendance))
      waits[1].fd = -1;
    if (!ended && attendance.watch && sinceWatch.seconds() >= Meter::sampleSeconds)
      attendance.watch(child, std::exchange(sinceWatch, {}).seconds());
    constexpr double secondsToEnd = 1;
    if (!sinceStop && attendance.stop != nullptr && attendance.stop->isMade())
      sinceStop.emplace();
    ended = ended || (sinceStop && sinceStop->seconds() > secondsToEnd);
  }
}

} // namespace

int inForeground(llvm::function_ref<int()> work, const Attendance &attendance) {
  const sigset_t relayed = relayedSignals();
  sigset_t usualMask;
  pthread_sigmask(SIG_BLOCK, &relayed, &usualMask);
  const auto onChildsEnd = std::signal(SIGCHLD, SIG_DFL);
  const llvm::scope_exit unblock([&] { pthread_sigmask(SIG_SETMASK, &usualMask, nullptr); });
  GroupWitness witness;
  Pipe output = !attendance.output ? Pipe() : attendance.outputIsTerminal ? openTerminal() : openPipe();
  const pid_t child = fork();
  if (child == 0) {
    // With a stop request there is a reaper, which needs the child to find what that has started.
    if (attendance.stop == nullptr)
      prctl(PR_SET_PDEATHSIG, SIGKILL);
    for (const int stream : {STDOUT_FILENO, STDERR_FILENO})
      if (output.writing)
        dup2(output.writing.get(), stream);
    std::signal(SIGCHLD, onChildsEnd);
    StopRequest::stopListening();
    allowCoreDumps(true);
    pthread_sigmask(SIG_SETMASK, &usualMask, nullptr);
    _exit(work());
  }
  if (child < 0)
    return -1;
  output.writing = Descriptor();
  if (attendance.stop != nullptr)
    watchChild(child);
  attend(child, output.reading, witness, attendance);
  if (attendance.stop != nullptr) {
    if (attendance.stop->isMade())
      killTree(child);
    forgetChild(child);
  }
  int status = 0;
  waitpid(child, &status, 0);
  if (attendance.stop != nullptr && attendance.stop->isMade())
    killOrphansOf(getsid(0));
  // A daemon could go on writing for ever.
  constexpr int readsOfAFullPipe = 32;
  fcntl(output.reading.get(), F_SETFL, O_NONBLOCK);
  for (int reads = 0; output.reading && reads < readsOfAFullPipe && passOutput(output.reading, attendance);)
    ++reads;
  return status;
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

bool wasInterrupted(int shellStatus) {
  return llvm::is_contained({SIGINT, SIGTERM, SIGHUP, SIGQUIT}, shellStatus - shellsSignalBase);
}

int endLike(int waitStatus) {
  if (WIFSIGNALED(waitStatus)) {
    allowCoreDumps(false);
    std::signal(WTERMSIG(waitStatus), SIG_DFL);
    raise(WTERMSIG(waitStatus));
  }
  return shellStatusOf(waitStatus);
}

} // namespace cushrink
