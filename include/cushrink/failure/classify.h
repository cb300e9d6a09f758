#pragma once

#include "cushrink/failure/failure.h"
#include "cushrink/failure/pattern.h"

namespace cushrink {

/// What is known about the last step of a compile, apart from how it ended.
struct Circumstances {
  Stage stage = Stage::Unknown;
  /// The PTX that ptxas was reading, if cicc wrote it.
  fs::path generatedPtx;
  /// Says whether the host compiler finds the error on this line in the user's source as well.
  std::function<bool(StringRef errorLine)> sourceHasError;
};

Observation classify(const Outcome &outcome, const Circumstances &circumstances);

/// The failure that --match makes of an output, if a line matches.
std::optional<Failure> matchedFailure(const Pattern &pattern, StringRef output, Stage stage);

} // namespace cushrink
