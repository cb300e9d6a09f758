#pragma once

#include "cushrink/language/language.h"
#include "cushrink/language/ptx/passes.h"

namespace cushrink {

/// What the passes know of the launch that a kernel is reduced for.
struct PtxLaunch {
  passes::Axes axes;
  /// Runs a text, and gives the bytes that it leaves in a variable; none if it cannot.
  std::function<std::string(const std::string &text, StringRef variable, const Runner &)> read;
};

/// PTX that is to be run. Each edit takes the instructions that it leaves unused with it, and the review
/// follows every path to each read.
SharedLanguage runningPtx(PtxLaunch launch);

} // namespace cushrink
