#include "cushrink/process/checkpoints.h"

#include "cushrink/process/checkpoint_protocol.h"
#include "cushrink/process/child.h"
#include "cushrink/process/embedded.h"

#include <llvm/Support/Errno.h>

#include <array>
#include <csignal>
#include <cstring>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

CUSHRINK_EMBED(checkpointLibrary, CUSHRINK_CHECKPOINT_LIBRARY)

namespace cushrink {
namespace {

/// The test, its control, its further layouts and the parser, each for two openings. One holds up to about
/// 100 MB.
constexpr std::size_t mostCheckpoints = 10;

std::string keyOf(const Invocation &invocation) {
  return digestOf(formatted("{}\n{}\n{} {} {}", llvm::join(invocation.words, "\n"),
                            llvm::join(invocation.environment, "\n"), invocation.steady,
                            invocation.tracesCrash, invocation.opening->digest));
}

bool request(int channel, std::string folder, int output) {
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof output)> control{};
  iovec part = {folder.data(), folder.size() + 1};
  const msghdr message = {
      .msg_iov = &part, .msg_iovlen = 1, .msg_control = control.data(), .msg_controllen = control.size()};
  cmsghdr *header = CMSG_FIRSTHDR(&message);
  *header = {CMSG_LEN(sizeof output), SOL_SOCKET, SCM_RIGHTS};
  std::memcpy(CMSG_DATA(header), &output, sizeof output);
  return sendmsg(channel, &message, MSG_NOSIGNAL) > 0;
}

} // namespace

/// It also ends by itself once its channel closes, however this process ends.
struct Checkpoints::Paused {
  Paused(std::string key, pid_t id, Descriptor channel)
      : key(std::move(key)), id(id), channel(std::move(channel)) {}
  Paused(const Paused &) = delete;
  Paused &operator=(const Paused &) = delete;
  ~Paused() {
    // The id came from a program's output, so it is trusted only if it names a child of ours.
    if (waitpid(id, nullptr, WNOHANG) == 0 && kill(id, SIGKILL) == 0)
      waitpid(id, nullptr, 0);
  }

  std::string key;
  pid_t id;
  Descriptor channel;
};

pid_t Checkpoints::resume(const Invocation &invocation, Descriptor &output) {
  const std::string key = keyOf(invocation);
  std::unique_lock lock(mutex_);
  const auto found = llvm::find_if(paused_, [&](const auto &each) { return each->key == key; });
  if (found == paused_.end())
    return 0;
  std::rotate(paused_.begin(), found, found + 1);
  const std::shared_ptr<const Paused> paused = paused_.front();
  lock.unlock();

  Pipe pipe = openPipe();
  const bool asked = request(paused->channel.get(), invocation.folder, pipe.writing.get());
  pipe.writing = Descriptor();
  if (pid_t child = 0; asked && llvm::sys::RetryAfterSignal(-1, read, pipe.reading.get(), &child,
                                                            sizeof child) == sizeof child) {
    output = std::move(pipe.reading);
    return child;
  }
  lock.lock();
  std::erase(paused_, paused);
  return 0;
}

Invocation Checkpoints::pausing(Invocation invocation) {
  static_assert(checkpoint::channel == Child::channelNumber);
  static const std::string library = unpackLibrary("checkpoint", checkpointLibraryBytes());
  invocation.preloads.push_back(library);
  llvm::append_range(
      invocation.environment,
      Words{formatted("{}={}", checkpoint::programVariable, invocation.words.front()),
            formatted("{}={}", checkpoint::inputVariable, invocation.opening->file),
            formatted("{}={}", checkpoint::bytesVariable, invocation.opening->bytes),
            formatted("{}={}", checkpoint::threadsVariable, invocation.opening->threads),
            // A temporary file is named before the input is read, and the copies must not share it.
            formatted("TMPDIR={}", checkpoint::ownFolder)});
  return invocation;
}

void Checkpoints::keep(const Invocation &invocation, Descriptor channel, std::string &output) {
  const std::size_t at = output.find(checkpoint::marker);
  if (at == std::string::npos)
    return;
  const StringRef line = StringRef(output).drop_front(at).split('\n').first;
  pid_t id = 0;
  if (!llvm::to_integer(line.split(' ').second, id) || id <= 0)
    return;
  output.erase(at, line.size() + 1);
  // Declared before the lock, since to end one takes a few milliseconds.
  auto left = std::make_shared<const Paused>(keyOf(invocation), id, std::move(channel));
  const std::scoped_lock lock(mutex_);
  // What was printed before the pause would be missing from each copy's output.
  if (at > 0 || llvm::any_of(paused_, [&](const auto &each) { return each->key == left->key; }))
    return;
  paused_.push_front(left);
  if (paused_.size() > mostCheckpoints) {
    left = paused_.back();
    paused_.pop_back();
  }
}

} // namespace cushrink
