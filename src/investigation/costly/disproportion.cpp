#include "cushrink/investigation/costly/disproportion.h"

#include "cushrink/language/cuda/knobs.h"
#include "cushrink/system/log.h"

namespace cushrink {
namespace {

/// Code that is costly only when repeated more often than this is not costly for its size.
constexpr unsigned mostScale = 1024;
/// Far above the noise in CPU time.
constexpr double clearGrowth = 2;
/// Enough for the culprit to pass the user's limit first; and the part of a measured ratio that noise leaves.
constexpr double safeRatio = 2, trustedShare = 0.7;

Observation withoutFailure(Observation seen) {
  if (seen.result == Result::Fails)
    seen.result = Result::Compiles;
  seen.failure.reset();
  return seen;
}

} // namespace

Observation Disproportion::runAt(const Tokens &tokens, unsigned scale, double allowed, double ratio,
                                 Conditions conditions, const Runner &runner) const {
  // The cost must not move to an earlier step as the knob is raised.
  constexpr double leadInGrowth = 3, leastSeconds = 1.5;
  const std::vector<std::uint64_t> knobs = markedKnobs(tokens);
  Limits &limits = conditions.limits;
  if (!resource_.isMemory()) {
    limits.culprit->seconds = allowed;
    conditions.timesLeadIn = ratio;
  } else if (knobs.empty()) {
    return replay_.run(tokens.text(), conditions, runner);
  } else {
    limits.culprit->bytes = static_cast<std::uint64_t>(allowed);
    // The front end starts with about twice an assembler's memory.
    limits.bytes = std::min(limits.bytes, 2 * limits.culprit->bytes);
    // A text that has lost what fills memory may still take long at a high count.
    const double seconds = std::min(allowed / leastBytesPerSecond_,
                                    knob_ == Knob::Marked ? leadInGrowth * cpuSeconds_ : limits.seconds);
    limits.culprit->seconds = std::clamp(seconds, std::min(leastSeconds, limits.seconds), limits.seconds);
  }
  if (leadInSeconds_ > 0)
    limits.seconds = std::min(limits.seconds, std::max(leadInGrowth * leadInSeconds_, leastSeconds));
  limits.seconds = std::max(limits.seconds, limits.culprit->seconds);
  return replay_.run(knobs.empty() ? tokens.text() : withMarkedKnobAt(tokens, knobs.front() * scale),
                     conditions, runner);
}

Observation Disproportion::runUnscaled(const Tokens &tokens, const Conditions &conditions,
                                       const Runner &runner) const {
  // A text that takes more times the limit than this needs no knob yet.
  constexpr double mostLimits = 6;
  return runAt(tokens, 1, mostLimits * resource_.limitIn(*conditions.limits.culprit), 0, conditions, runner);
}

double Disproportion::thresholdFor(double unscaled, const Conditions &conditions) const {
  // The limit on memory leaves room for any text, and it takes many seconds to fill that in proportion.
  constexpr double shareOfMemory = 0.25;
  return std::max(resource_.limitIn(*conditions.limits.culprit) * (resource_.isMemory() ? shareOfMemory : 1),
                  clearGrowth * unscaled);
}

Disproportion::Run Disproportion::proveKnob(const Tokens &tokens, const Conditions &conditions,
                                            const Runner &runner) const {
  constexpr unsigned scale = 4;
  const Observation unscaled = runUnscaled(tokens, conditions, runner);
  if (unscaled.result != Result::Compiles)
    return {withoutFailure(unscaled)};
  return {
      runAt(tokens, scale, thresholdFor(resource_.usedBy(unscaled), conditions), ratio_, conditions, runner),
      scale};
}

Disproportion::Run Disproportion::raiseUntilCostly(const Tokens &tokens, const Conditions &conditions,
                                                   const Runner &runner) const {
  constexpr double leastFactor = 2, mostFactor = 16;
  // An edit that must be made up for by much more has deleted what is costly, and left what is merely there.
  // A small text has nothing of the second kind, and may lose a long loop at once.
  constexpr unsigned mostRise = 4;
  constexpr int smallTokens = 150;
  const unsigned most = knob_ == Knob::Marked && tokens.size() > smallTokens
                            ? std::min(mostRise * scale_, mostScale)
                            : mostScale;
  const double threshold = thresholdFor(unscaled_, conditions);
  for (unsigned scale = scale_;;) {
    const Observation seen = runAt(tokens, scale, threshold, ratio_, conditions, runner);
    const double used = resource_.usedBy(seen);
    // One that passed the threshold and still compiled has too low a ratio.
    if (seen.result != Result::Compiles || scale == most || (used > threshold && !resource_.isMemory()))
      return {seen, scale};
    constexpr double overshoot = 1.5;
    const double factor = std::clamp(overshoot * threshold / used, leastFactor, mostFactor);
    scale = std::min(static_cast<unsigned>(scale * factor), most);
  }
}

Disproportion::Run Disproportion::run(const std::string &text, const Conditions &conditions,
                                      const Runner &runner) {
  const Tokens tokens(text, lexer_);
  const std::size_t marks = markedKnobs(tokens).size();
  if (marks > 1 || (marks == 0 && knob_ == Knob::Marked))
    return {};
  if (marks == 1)
    return knob_ == Knob::None ? proveKnob(tokens, conditions, runner)
                               : raiseUntilCostly(tokens, conditions, runner);
  const double limit = resource_.limitIn(*conditions.limits.culprit);
  const Observation seen = runAt(tokens, 1, limit, knob_ == Knob::None ? ratio_ : 0, conditions, runner);
  if (seen.result == Result::Compiles && resource_.usedBy(seen) > limit / 2)
    nearMiss_ = true;
  return {seen};
}

void Disproportion::adopt(const std::string &text, const Cost &cost, const Conditions &conditions,
                          const Runner &runner) {
  const Tokens tokens(text, lexer_);
  knob_ = markedKnobs(tokens).empty() ? Knob::None : Knob::Marked;
  scale_ = cost.scale;
  leadInSeconds_ = cost.leadInSeconds;
  cpuSeconds_ = cost.cpuSeconds;
  if (knob_ != Knob::Marked)
    return;
  const double least = thresholdFor(0, conditions);
  Observation unscaled;
  Observation scaled;
  runner.forEach(2, [&](std::size_t job) {
    if (job == 0 && (unscaled_ == 0 || thresholdFor(unscaled_, conditions) > least))
      unscaled = runUnscaled(tokens, conditions, runner);
    else if (job == 1 && !resource_.isMemory() && ratio_ < safeRatio && leadInSeconds_ > 0)
      scaled = runAt(tokens, scale_, least, safeRatio / trustedShare, conditions, runner);
  });
  if (resource_.usedBy(unscaled) > 0)
    unscaled_ = resource_.usedBy(unscaled);
  if (scaled.leadInSeconds > 0)
    ratio_ = std::clamp(trustedShare * scaled.cpuSeconds / scaled.leadInSeconds, ratio_, safeRatio);
  log::detail("    costly at {} times its knob, after {:F2} s in earlier steps; unscaled {}; ratio {:F1}",
              scale_, leadInSeconds_, resource_.described(unscaled_), ratio_);
}

} // namespace cushrink
