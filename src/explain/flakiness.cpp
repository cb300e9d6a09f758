#include "cushrink/explain/flakiness.h"

#include <cmath>

namespace cushrink {

int Rate::runsToTrust() const {
  constexpr double doubt = 0.005;
  // So many runs of a small repro take about a minute.
  constexpr double mostRuns = 100;
  // One failure fewer than was seen, since so few runs measure the rate only roughly.
  const double rate = std::max(failedRuns - 1.0, 0.5) / runs;
  return isFlaky() ? static_cast<int>(std::min(std::ceil(std::log(doubt) / std::log(1 - rate)), mostRuns))
                   : 1;
}

Rate measureRate(const Task &task, const Compile &known, bool suspected) {
  constexpr double affordableSeconds = 8;
  constexpr int mostRuns = 12, runsToSuspect = 4;
  const auto affordable = static_cast<int>(std::min<double>(
      task.runner.jobs() * std::floor(affordableSeconds / (known.observation.seconds + 1e-3)), mostRuns));
  Rate rate{1, known.missedRuns + 1};
  const auto runTimes = [&](int count) {
    std::atomic<int> failed = 0;
    task.runner.forEach(count, [&](std::size_t) {
      const Conditions plain{task.conditions.limits, task.conditions.match, /*steady=*/false};
      failed += compile(task.command, plain, task.runner).observation.failure ? 1 : 0;
    });
    rate = {rate.failedRuns + failed, rate.runs + count};
  };
  const int first = suspected ? affordable : std::min(affordable, runsToSuspect);
  runTimes(first);
  if (rate.isFlaky())
    runTimes(affordable - first);
  return rate;
}

TryCommand repeating(const Rate &rate, const Conditions &conditions,
                     std::function<Observation(const Command &, const Conditions &, const Runner &)> once) {
  return [=, once = std::move(once)](const Command &command, const Runner &runner) {
    Observation seen = once(command, conditions, runner);
    Conditions plain = conditions;
    plain.steady = false;
    for (int run = 1; run < rate.runsToTrust() && seen.result == Result::Compiles; ++run)
      seen = once(command, plain, runner);
    return seen;
  };
}

} // namespace cushrink
