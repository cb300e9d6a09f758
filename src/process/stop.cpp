#include "cushrink/process/stop.h"

#include <atomic>
#include <csignal>
#include <initializer_list>
#include <sys/time.h>

namespace cushrink {
namespace {

std::atomic<bool> requested = false;

void requestOn(int signal) {
  struct sigaction action = {};
  action.sa_handler = [](int) { requested = true; };
  action.sa_flags = SA_RESTART;
  sigaction(signal, &action, nullptr);
}

} // namespace

void handleStopSignals() {
  requestOn(SIGINT);
  requestOn(SIGTERM);
  // nohup has set SIGHUP to be ignored, and means it.
  if (std::signal(SIGHUP, SIG_IGN) != SIG_IGN)
    requestOn(SIGHUP);
}

void stopAfter(double seconds) {
  requestOn(SIGALRM);
  itimerval timer = {};
  timer.it_value.tv_sec = static_cast<time_t>(seconds);
  timer.it_value.tv_usec =
      static_cast<suseconds_t>((seconds - static_cast<double>(timer.it_value.tv_sec)) * 1e6);
  setitimer(ITIMER_REAL, &timer, nullptr);
}

void throwIfStopped() {
  if (requested)
    throw Stopped();
}

void acknowledgeStop() {
  stopAfter(0);
  requested = false;
}

} // namespace cushrink
