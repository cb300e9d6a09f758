#pragma once

#include "cushrink/failure/failure.h"

#include <atomic>
#include <mutex>
#include <set>

/// The one answer to "is this the same bug?".
namespace cushrink {

/// Sets the failure's signature from its stage, kind and reason, and for a crash from its call stack.
void sign(Failure &failure, const std::optional<CrashStack> &crash);

/// Where another failure was seen, beside the bug's own. Addresses mean something only within one build of
/// one back end.
enum class Build : std::uint8_t { Same, Other };

enum class Likeness : std::uint8_t {
  Unlike,
  /// The same stage, kind and message, in another place.
  Alike,
  /// Alike, and nothing that can be compared says more: only the code can tell.
  Perhaps,
  Same,
};

/// What is known of one bug. One that corrupts memory crashes in several places, so all the signatures that
/// one and the same text has shown count as its own. Safe to use from several threads.
class Bug {
public:
  explicit Bug(Failure failure) : failure_(std::move(failure)), signatures_{failure_.signature} {}

  const Failure &failure() const { return failure_; }
  void learn(const Failure &shownBySameText);

  Likeness likenessOf(const Failure &other, Build build = Build::Same) const;
  /// Whether a compile of the bug's own code, or of what is left of it, shows the bug.
  bool isShownBy(const Observation &seen, Build build = Build::Same) const {
    return seen.failure && likenessOf(*seen.failure, build) >= Likeness::Perhaps;
  }
  /// Likewise, wherever it crashes.
  bool isResembledBy(const Observation &seen) const { return isShownBy(seen, Build::Other); }

  /// Some text has been seen both to show it and to compile.
  std::atomic<bool> isFlaky = false;

private:
  Failure failure_;
  mutable std::mutex mutex_;
  std::set<std::string> signatures_;
};

/// Equal for two failures that are surely one bug. `contentDigest` stands for what was compiled.
std::string keyOfBug(const Failure &failure, StringRef toolkitVersion, StringRef contentDigest);

} // namespace cushrink
