#include "cushrink/process/server.h"

#include "cushrink/process/meter.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>

namespace cushrink {

Server::Server(const Invocation &invocation, const StopRequest &stop)
    : stop_(stop), channel_(openChannel(SOCK_STREAM)),
      child_(invocation, Descriptor(open("/dev/null", O_WRONLY | O_CLOEXEC)).get(),
             std::exchange(channel_.theirs, Descriptor())) {}

bool Server::sendAll(int socket, StringRef bytes) {
  for (ssize_t sent = 0; !bytes.empty(); bytes = bytes.drop_front(sent))
    if ((sent = send(socket, bytes.data(), bytes.size(), MSG_NOSIGNAL)) <= 0)
      return false;
  return true;
}

bool Server::receiveAll(char *buffer, std::size_t size) {
  return size == 0 || std::cmp_equal(recv(Child::channelNumber, buffer, size, MSG_WAITALL), size);
}

bool Server::receive(char *buffer, std::size_t size, double seconds) const {
  for (const Stopwatch stopwatch; size > 0; stop_.throwIfMade()) {
    pollfd wait = {channel_.ours.get(), POLLIN, 0};
    const bool ready = poll(&wait, 1, static_cast<int>(Meter::sampleSeconds * 1000)) > 0;
    const ssize_t got = ready ? recv(wait.fd, buffer, size, 0) : 0;
    if (ready ? got <= 0 : stopwatch.seconds() > seconds)
      return false;
    buffer += got;
    size -= got;
  }
  return true;
}

} // namespace cushrink
