#pragma once

#include "cushrink/compiler/toolkit/toolkit.h"
#include "cushrink/investigation/wrong_code/code/assembler.h"
#include "cushrink/investigation/wrong_code/gpu/replayer.h"

namespace cushrink {

/// What compute-sanitizer has found.
struct Sanitised {
  /// Each tool has run to its end, and found nothing.
  bool isClean = false;
  /// The first report; empty if there is none.
  std::string objection;
  /// For a report: "memcheck and racecheck find nothing", "racecheck did not finish", "not installed".
  std::string summary = "not installed";
};

/// Empty if there is no compute-sanitizer.
fs::path findSanitizer(const fs::path &compiler);

Sanitised sanitise(const fs::path &sanitizer, const Invocation &program, const Words &tools,
                   const Runner &runner);

/// The same launch at other addresses. Each aligned word that points into its allocations is taken for a
/// pointer.
Launch movedElsewhere(Launch launch);

Sanitised sanitiseLaunch(ReplayRequest request, const Assembler &assembler, const Runner &runner);

} // namespace cushrink
