#include "cushrink/failure/identity.h"

#include <map>

namespace cushrink {
namespace {

/// The innermost frame moves with the input, as a bad pointer is passed on before it is used. The callers
/// further out depend on what surrounds the trigger, which reduction removes. The two between stay.
constexpr std::size_t firstSteadyFrame = 1;
constexpr std::size_t steadyFrames = 2;

/// The handler prints 200 frames at most. So many, of so few functions, is an endless recursion.
constexpr std::size_t overflowFrames = 180;
constexpr int overflowRepeats = 8;

std::string placeOf(const CrashStack &crash) {
  if (crash.frames.size() >= overflowFrames) {
    // The stack can run out anywhere in the cycle, so the cycle is named by its lowest function.
    std::map<std::uint64_t, int> visits;
    for (const CrashStack::Frame &frame : crash.frames)
      ++visits[frame.function];
    for (const auto &[function, count] : visits)
      if (count >= overflowRepeats)
        return formatted("recursion-{:x-}", function);
  }
  Words callers;
  for (std::size_t at = firstSteadyFrame; at < crash.frames.size() && callers.size() < steadyFrames; ++at)
    if (crash.frames[at].function != crash.frames[at - 1].function)
      callers.push_back(formatted("{:x-}", crash.frames[at].address));
  return llvm::join(callers, "-");
}

} // namespace

void sign(Failure &failure, const std::optional<CrashStack> &crash) {
  std::string identity = failure.reason;
  switch (failure.kind) {
  case Kind::Crash: {
    const std::string place = crash ? placeOf(*crash) : "";
    failure.weak = place.empty();
    identity = failure.weak ? StringRef(identity + " " + failure.pass).trim().str() : place;
    break;
  }
  case Kind::InternalError:
    failure.weak = failure.stage == Stage::Ptxas;
    if (failure.stage == Stage::Triton)
      identity = StringRef(formatted("{} {} {}", identity, failure.pass, failure.detail)).trim().str();
    break;
  case Kind::Diagnostic:
  case Kind::UserTest:
    break;
  default:
    failure.weak = true;
  }
  failure.signature = formatted("{}:{}{}{}", nameOf(failure.stage), nameOf(failure.kind),
                                identity.empty() ? "" : ":", identity);
}

void Bug::learn(const Failure &shownBySameText) {
  const std::scoped_lock lock(mutex_);
  signatures_.insert(shownBySameText.signature);
}

Likeness Bug::likenessOf(const Failure &other, Build build) const {
  if (other.stage != failure_.stage || other.kind != failure_.kind)
    return Likeness::Unlike;
  const std::scoped_lock lock(mutex_);
  const bool weak = failure_.weak || other.weak;
  if (build == Build::Same && signatures_.contains(other.signature))
    return weak ? Likeness::Perhaps : Likeness::Same;
  if (other.reason != failure_.reason)
    return Likeness::Unlike;
  return build == Build::Same ? Likeness::Alike : Likeness::Perhaps;
}

std::string keyOfBug(const Failure &failure, StringRef toolkitVersion, StringRef contentDigest) {
  std::string key = failure.signature;
  if (failure.kind == Kind::Crash)
    key += "\n" + toolkitVersion.str();
  if (failure.weak)
    key += "\n" + (failure.detail.empty() ? contentDigest.str() : failure.detail);
  return key;
}

} // namespace cushrink
