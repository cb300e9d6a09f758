#pragma once

#include "cushrink/process/child.h"
#include "cushrink/process/message.h"

namespace cushrink {

/// A child that stays, and answers one message after another. `Runner::serve` starts it.
class Server {
public:
  Server(const Invocation &invocation, const StopRequest &stop);

  /// Empty if the child dies or has not answered after `seconds`; it is then of no more use. Throws `Stopped`
  /// if the job is asked to stop.
  template <class Reply, class Request> std::optional<Reply> ask(const Request &request, double seconds) {
    const Stopwatch stopwatch;
    return sendAll(channel_.ours.get(), encodeMessage(request))
               ? readMessage<Reply>([&](char *buffer, std::size_t size) {
                   return receive(buffer, size, seconds - stopwatch.seconds());
                 })
               : std::nullopt;
  }

  /// For the child: the next request, or none once cushrink has gone; and its reply.
  template <class Request> static std::optional<Request> nextRequest() {
    return readMessage<Request>(receiveAll);
  }
  template <class Reply> static bool reply(const Reply &reply) {
    return sendAll(Child::channelNumber, encodeMessage(reply));
  }

private:
  static bool sendAll(int socket, StringRef bytes);
  static bool receiveAll(char *buffer, std::size_t size);
  bool receive(char *buffer, std::size_t size, double seconds) const;

  const StopRequest &stop_;
  Channel channel_;
  Child child_;
};

} // namespace cushrink
