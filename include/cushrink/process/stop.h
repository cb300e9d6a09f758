#pragma once

#include "cushrink/system/stopwatch.h"

#include <atomic>
#include <exception>
#include <limits>

namespace cushrink {

/// Thrown by whatever is running when a stop is asked for.
struct Stopped : std::exception {
  const char *what() const noexcept override { return "stopped"; }
};

/// Ctrl-C, SIGTERM and the time budget all ask a job to stop through one of these.
class StopRequest {
public:
  /// From here on SIGINT, SIGTERM and SIGHUP make this request instead of ending the process.
  void listenToSignals();
  /// For a child: gives those signals back what they did before.
  static void stopListening();
  bool isMadeBy(int signal) const;
  ~StopRequest();

  void make() { made_ = true; }
  void makeAfter(double seconds) { deadline_ = age_.seconds() + seconds; }
  bool isMade() const { return made_ || (!spared_ && secondsLeft() <= 0); }
  void throwIfMade() const;
  double secondsLeft() const { return deadline_ - age_.seconds(); }
  /// Work that would only be done again after a stop is spared the deadline, though not a signal.
  void spareFromDeadline(bool spared) { spared_ = spared; }

  /// Clears the request and the deadline so that the job can tidy up; a further signal stops that too.
  void acknowledge();

private:
  static constexpr double never = std::numeric_limits<double>::infinity();
  Stopwatch age_;
  std::atomic<bool> made_ = false;
  std::atomic<bool> spared_ = false;
  std::atomic<double> deadline_ = never;
};

} // namespace cushrink
