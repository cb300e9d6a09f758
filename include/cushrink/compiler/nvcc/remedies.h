#pragma once

#include "cushrink/compiler/command/variation.h"
#include "cushrink/compiler/run/compile.h"

/// Ways to get one run of cicc or ptxas past a failure. None can change what the program means.
namespace cushrink {

struct StepRemedy {
  /// Mildest first.
  enum class Cost : std::uint8_t { Nothing, OtherRelease, LowersOptimisation, NoOptimisation };

  /// As its user would say it: "-Xcicc -O2", "ptxas 13.0.88".
  std::string change;
  Cost cost = Cost::Nothing;
  /// The step's call.
  Words words;
  /// The same for a whole call of nvcc: a change of flags, or another release.
  Variation variation;
  std::optional<Toolkit> toolkit;
};

/// What is known of a bug beforehand.
struct Foreknowledge {
  /// The releases that have it.
  Words affected;
  /// The mildest change of flags that has helped; milder ones have not.
  std::string helps;
};

/// In the order in which to try them. The first `words` of the step must be its program's path.
std::vector<StepRemedy> remediesFor(const Step &step, const Failure &failure, const Toolkit &own,
                                    const Foreknowledge &known);

/// Runs the step in that way, with its output in `scratch`, and says whether that has made usable output.
/// Returns where each file that it has written belongs.
std::optional<std::vector<std::pair<fs::path, fs::path>>>
tryRemedy(const Step &step, const StepRemedy &remedy, const Toolkit &own, const fs::path &folder,
          const fs::path &scratch, const Limits &limits, const Runner &runner);

} // namespace cushrink
