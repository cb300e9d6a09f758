#pragma once

#include "cushrink/investigation/wrong_code/verdict/judge.h"

#include <set>

namespace cushrink {

/// A text that goes wrong, ready to run.
struct PtxTrial {
  WrongLaunch wrong;
  Builds builds;
};

/// What a text does on a launch.
struct PtxRun {
  /// Of its first compile.
  Observation seen;
  bool strays = false;
  /// Only if the optimised build goes wrong, and the others agree on that word.
  std::optional<PtxTrial> trial;
  /// Otherwise why not, as a clause.
  StringRef obstacle;
  /// They disagree on another word.
  bool hasNoise = false;
  /// The accesses that `withAccessWatch` has noted.
  std::set<std::string> noted;
};

/// A wrong build may read a register that it has not set, so that what earlier launches have left there
/// decides whether it gives a wrong value, faults or is right. A text that has gone wrong before is therefore
/// given further chances.
enum class Standing : std::uint8_t { New, HasGoneWrong };

/// Says whether a text is a valid kernel that the accused ptxas gets wrong. Safe to use from several threads.
class PtxTester {
public:
  /// Sets the guards by the text as it is before any edit, and throws an `Error` if that does not pass. The
  /// accusation must outlive this.
  PtxTester(const Accusation &accusation, const Command &command, const std::string &original,
            const Launch &launch, const Runner &runner);

  /// Gives a text as its reader will have it. It is asked only once the guards are passed.
  using Completion = llvm::function_ref<std::string(const std::string &)>;
  PtxRun run(const Command &command, const std::string &text, const Launch &launch, Standing standing,
             const Runner &runner, Completion complete = nullptr) const;

  /// False if the original is one that the guards would stop.
  bool isGuarded() const { return isGuarded_; }

private:
  const Accusation &accusation_;
  bool isGuarded_ = true;
  double guardSeconds_ = 0;
};

} // namespace cushrink
