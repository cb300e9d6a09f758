#include "cushrink/target/slowness.h"

#include "cushrink/syntax/knobs.h"
#include "cushrink/system/log.h"

namespace cushrink {
namespace {

/// Code that is slow only when repeated more often than this is not slow for its size.
constexpr unsigned mostScale = 1024;
/// A text that takes more times the limit than this needs no knob yet.
constexpr double mostUnscaledLimits = 6;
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

Observation Slowness::runAt(const Tokens &tokens, unsigned scale, double seconds, double ratio,
                            Conditions conditions, const Runner &runner) const {
  // The slowness must not move to an earlier step as the knob is raised.
  constexpr double leadInGrowth = 3, leastLeadIn = 1.5;
  conditions.limits.culprit->seconds = seconds;
  conditions.timesLeadIn = ratio;
  if (leadInSeconds_ > 0)
    conditions.limits.seconds =
        std::min(conditions.limits.seconds, std::max(leadInGrowth * leadInSeconds_, leastLeadIn));
  conditions.limits.seconds = std::max(conditions.limits.seconds, seconds);
  const std::vector<std::uint64_t> knobs = markedKnobs(tokens);
  return replay_.run(knobs.empty() ? tokens.text() : withMarkedKnobAt(tokens, knobs.front() * scale),
                     conditions, runner);
}

Slowness::Run Slowness::proveKnob(const Tokens &tokens, const Conditions &conditions,
                                  const Runner &runner) const {
  constexpr unsigned scale = 4;
  const double limit = conditions.limits.culprit->seconds;
  const Observation unscaled = runAt(tokens, 1, mostUnscaledLimits * limit, 0, conditions, runner);
  if (unscaled.result != Result::Compiles)
    return {withoutFailure(unscaled)};
  return {
      runAt(tokens, scale, std::max(limit, clearGrowth * unscaled.cpuSeconds), ratio_, conditions, runner),
      scale};
}

Slowness::Run Slowness::raiseUntilSlow(const Tokens &tokens, const Conditions &conditions,
                                       const Runner &runner) const {
  constexpr double leastFactor = 2, mostFactor = 16;
  const double limit = std::max(conditions.limits.culprit->seconds, clearGrowth * unscaledSeconds_);
  // An edit that must be made up for by much more has deleted what is slow, and left what is merely there.
  // A small text has nothing of the second kind, and may lose a long loop at once.
  constexpr unsigned mostRise = 4;
  constexpr int smallTokens = 150;
  const unsigned most = knob_ == Knob::Marked && tokens.size() > smallTokens
                            ? std::min(mostRise * scale_, mostScale)
                            : mostScale;
  for (unsigned scale = scale_;;) {
    const Observation seen = runAt(tokens, scale, limit, ratio_, conditions, runner);
    // One that passed the limit and still compiled has too low a ratio.
    if (seen.result != Result::Compiles || scale == most || seen.cpuSeconds > limit)
      return {seen, scale};
    constexpr double overshoot = 1.5;
    const double factor = std::clamp(overshoot * limit / seen.cpuSeconds, leastFactor, mostFactor);
    scale = std::min(static_cast<unsigned>(scale * factor), most);
  }
}

Slowness::Run Slowness::run(const std::string &text, const Conditions &conditions, const Runner &runner) {
  const Tokens tokens(text, lexer_);
  const std::size_t marks = markedKnobs(tokens).size();
  if (marks > 1 || (marks == 0 && knob_ == Knob::Marked))
    return {};
  if (marks == 1)
    return knob_ == Knob::None ? proveKnob(tokens, conditions, runner)
                               : raiseUntilSlow(tokens, conditions, runner);
  const double limit = conditions.limits.culprit->seconds;
  const Observation seen = runAt(tokens, 1, limit, knob_ == Knob::None ? ratio_ : 0, conditions, runner);
  if (seen.result == Result::Compiles && seen.cpuSeconds > limit / 2)
    nearMiss_ = true;
  return {seen};
}

void Slowness::adopt(const std::string &text, const Answer &answer, const Conditions &conditions,
                     const Runner &runner) {
  const Tokens tokens(text, lexer_);
  knob_ = markedKnobs(tokens).empty() ? Knob::None : Knob::Marked;
  scale_ = answer.scale;
  leadInSeconds_ = answer.leadInSeconds;
  if (knob_ != Knob::Marked)
    return;
  const double limit = conditions.limits.culprit->seconds;
  Observation unscaled;
  Observation scaled;
  runner.forEach(2, [&](std::size_t job) {
    if (job == 0 && (unscaledSeconds_ == 0 || clearGrowth * unscaledSeconds_ > limit))
      unscaled = runAt(tokens, 1, mostUnscaledLimits * limit, 0, conditions, runner);
    else if (job == 1 && ratio_ < safeRatio && leadInSeconds_ > 0)
      scaled = runAt(tokens, scale_, limit, safeRatio / trustedShare, conditions, runner);
  });
  if (unscaled.cpuSeconds > 0)
    unscaledSeconds_ = unscaled.cpuSeconds;
  if (scaled.leadInSeconds > 0)
    ratio_ = std::clamp(trustedShare * scaled.cpuSeconds / scaled.leadInSeconds, ratio_, safeRatio);
  log::detail("    slow at {} times its knob, after {:F2} s in earlier steps; unscaled {:F2} s; ratio {:F1}",
              scale_, leadInSeconds_, unscaledSeconds_, ratio_);
}

} // namespace cushrink
