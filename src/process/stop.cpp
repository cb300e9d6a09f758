#include "cushrink/process/stop.h"

#include <csignal>
#include <map>

namespace cushrink {
namespace {

/// A signal handler takes no argument.
std::atomic<StopRequest *> listener = nullptr;

/// What each signal did before it was listened to.
std::map<int, struct sigaction> &formerActions() {
  static std::map<int, struct sigaction> actions;
  return actions;
}

} // namespace

void StopRequest::listenToSignals() {
  listener = this;
  struct sigaction action = {};
  action.sa_handler = [](int) {
    if (StopRequest *request = listener)
      request->make();
  };
  action.sa_flags = SA_RESTART;
  for (const int signal : {SIGINT, SIGTERM, SIGHUP})
    // nohup has set SIGHUP to be ignored, and means it.
    if (struct sigaction former = {};
        sigaction(signal, nullptr, &former) == 0 && (signal != SIGHUP || former.sa_handler != SIG_IGN))
      sigaction(signal, &action, &formerActions()[signal]);
}

void StopRequest::stopListening() {
  for (const auto &[signal, action] : formerActions())
    sigaction(signal, &action, nullptr);
}

bool StopRequest::isMadeBy(int signal) const { return listener == this && formerActions().contains(signal); }

StopRequest::~StopRequest() {
  StopRequest *self = this;
  listener.compare_exchange_strong(self, nullptr);
}

void StopRequest::throwIfMade() const {
  if (isMade())
    throw Stopped();
}

void StopRequest::acknowledge() {
  deadline_ = never;
  made_ = false;
}

} // namespace cushrink
