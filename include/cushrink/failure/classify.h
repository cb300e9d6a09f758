#pragma once

#include "cushrink/failure/failure.h"
#include "cushrink/failure/pattern.h"

namespace cushrink {

/// Whose fault an error of the last step may be.
enum class Blamed : std::uint8_t { User, CompilerIfControlAgrees, Compiler };

/// What is known about the last step of a compile, apart from how it ended.
struct Circumstances {
  Stage stage = Stage::Unknown;
  /// Judges an error in text that an earlier step generated. Without it, only the message can tell.
  std::function<Blamed(const Diagnostic &error)> blame;
  /// With a pattern, a matching line is the failure, whatever else happens.
  const Pattern *match = nullptr;
};

/// Reads a step's output, once, into what it did.
Observation classify(const Outcome &outcome, const Circumstances &circumstances);

/// Puts the output of a step before that of the one after it. A failure of the earlier step stands.
Observation followedBy(Observation earlier, Observation later);

} // namespace cushrink
