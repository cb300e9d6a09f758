#pragma once

#include <exception>

/// Ctrl-C, SIGTERM and the time budget all ask the work in hand to stop.
namespace cushrink {

/// Thrown by whatever is running when a stop is asked for.
struct Stopped : std::exception {
  const char *what() const noexcept override { return "stopped"; }
};

/// From here on SIGINT, SIGTERM and SIGHUP ask for a stop instead of ending the process.
void handleStopSignals();

/// Asks for a stop after this many seconds; 0 means never.
void stopAfter(double seconds);

void throwIfStopped();

/// Clears the request so that the job can tidy up; a further signal stops that too.
void acknowledgeStop();

} // namespace cushrink
