#include "cushrink/process/stop.h"

#include <csignal>

namespace cushrink {
namespace {

/// A signal handler takes no argument.
std::atomic<StopRequest *> listener = nullptr;

void requestOn(int signal) {
  struct sigaction action = {};
  action.sa_handler = [](int) {
    if (StopRequest *request = listener)
      request->make();
  };
  action.sa_flags = SA_RESTART;
  sigaction(signal, &action, nullptr);
}

} // namespace

void StopRequest::listenToSignals() {
  listener = this;
  requestOn(SIGINT);
  requestOn(SIGTERM);
  // nohup has set SIGHUP to be ignored, and means it.
  if (std::signal(SIGHUP, SIG_IGN) != SIG_IGN)
    requestOn(SIGHUP);
}

StopRequest::~StopRequest() {
  StopRequest *self = this;
  listener.compare_exchange_strong(self, nullptr);
}

void StopRequest::throwIfMade() const {
  if (made_ || (!spared_ && secondsLeft() <= 0))
    throw Stopped();
}

void StopRequest::acknowledge() {
  deadline_ = never;
  made_ = false;
}

} // namespace cushrink
