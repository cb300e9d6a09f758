#pragma once

#include "cushrink/system/text.h"

/// cicc accepts LLVM's -opt-bisect-limit: it names each optimisation pass as it starts, and skips those past
/// the limit.
namespace cushrink {

constexpr int unlimitedPasses = 1'000'000'000;

/// Options for cicc itself.
Words ciccPassLimit(int limit);

struct PassRun {
  int number = 0;
  std::string pass;
  /// Mangled; the last one named, where the pass runs on a loop or the whole module.
  std::string function;
};

std::vector<PassRun> passesRunIn(StringRef output);

} // namespace cushrink
