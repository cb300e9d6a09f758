#include "cushrink/gpu/replayer.h"

#include "channel.h"
#include "cushrink/process/shell.h"
#include "cushrink/system/error.h"
#include "cushrink/system/log.h"
#include "cushrink/system/stopwatch.h"

#include <csignal>
#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

namespace cushrink {

Replayer::~Replayer() {
  for (Child &child : idle_)
    end(std::move(child));
}

void Replayer::end(Child child) {
  kill(child.id, SIGKILL);
  waitpid(child.id, nullptr, 0);
}

Replayer::Child Replayer::take() {
  // Each context holds several hundred megabytes of the GPU's memory.
  constexpr unsigned mostChildren = 4;
  std::unique_lock lock(mutex_);
  returned_.wait(lock, [&] { return busy_ < mostChildren; });
  Child child;
  if (idle_.empty()) {
    std::array<int, 2> ends = {-1, -1};
    socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data());
    child.socket = Descriptor(ends[0]);
    const Descriptor theirs(ends[1]);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, theirs.get(), STDIN_FILENO);
    // A kernel may print.
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
    Words words = {"/proc/self/exe", replayFlag};
    const int failure =
        posix_spawn(&child.id, words[0].c_str(), &actions, nullptr, pointersTo(words).data(), environ);
    posix_spawn_file_actions_destroy(&actions);
    if (failure != 0)
      throw Error("cannot start a process to replay launches: {}", std::generic_category().message(failure));
  } else {
    child = std::move(idle_.back());
    idle_.pop_back();
  }
  ++busy_;
  return child;
}

std::optional<Memory> Replayer::run(const Module &module, const std::string &kernel, const Launch &launch) {
  Words symbols;
  for (const Region &region : launch.regions)
    symbols.push_back(module.variables.contains(region.name) ? module.variables.at(region.name) : "");
  const nlohmann::json request = {{"cubin", module.cubin.string()},
                                  {"kernel", kernel},
                                  {"symbols", symbols},
                                  {"launch", launch},
                                  {"seconds", seconds}};
  const Stopwatch stopwatch;
  Child child = take();
  const auto answer =
      sendMessage(child.socket.get(), request) ? receiveMessage(child.socket.get()) : std::nullopt;
  if (!answer)
    log::detail("    a launch faulted or hung, after {:F1} s", stopwatch.seconds());
  if (!answer)
    end(std::exchange(child, Child()));
  const std::scoped_lock lock(mutex_);
  --busy_;
  returned_.notify_one();
  if (answer)
    idle_.push_back(std::move(child));
  return answer && answer->is_array() ? std::optional(answer->get<Memory>()) : std::nullopt;
}

} // namespace cushrink
