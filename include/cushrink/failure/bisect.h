#pragma once

#include "cushrink/system/text.h"

/// cicc and Clang accept LLVM's -opt-bisect-limit: each names every optimisation pass as it starts, and skips
/// those past the limit.
namespace cushrink {

constexpr int unlimitedPasses = 1'000'000'000;

struct PassRun {
  int number = 0;
  std::string pass;
  /// Mangled; the last one named, where the pass runs on a loop or the whole module.
  std::string function;
};

std::vector<PassRun> passesRunIn(StringRef output);

/// The output as it would be had the passes not been named.
std::string withoutPassRuns(StringRef output);

} // namespace cushrink
