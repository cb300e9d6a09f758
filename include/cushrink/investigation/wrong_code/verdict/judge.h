#pragma once

#include "cushrink/investigation/wrong_code/gpu/shrinking.h"
#include "cushrink/investigation/wrong_code/shadow/kernel_code.h"
#include "cushrink/investigation/wrong_code/verdict/sanitizer.h"

namespace cushrink {

/// A launch that optimisation alone makes wrong.
struct Accusation {
  /// With as few blocks as show it.
  WrongLaunch wrong;
  Builds builds;
  KernelCode code;
  /// What gets `code.twinText()` wrong in the same way; none if only the program's own code is known to.
  std::optional<Assembler> culprit;
  Sanitised sanitised;
  /// The wrong value, or else the fault.
  std::string description;
  /// Of the launch as the program made it.
  std::size_t blocks = 0;
  /// The program's own PTX is right at -O0.
  bool blamesPtxas = true;

  bool isFlaky() const { return builds.tries > 1; }
};

struct Judgement {
  std::optional<Accusation> accusation;
  /// Otherwise why not, as it goes on from "the kernel differs, but".
  std::string reason;
  /// The reason is a bug of the program's.
  bool blamesProgram = false;
};

/// The same kernel with each of the fillings, and last in another order. Those that do not assemble are
/// left out, as a module that is empty.
std::vector<std::optional<Module>> variantsOf(const std::string &ptx, const Launch &launch,
                                              const Assembler &assembler, const Runner &runner);

/// Replays a launch that has differed in the program, or has had this `fate` there.
Judgement judgeLaunch(const Launch &launch, Fate fate, const fs::path &image, KernelCode code,
                      Replayer &replayer, const Runner &runner);

} // namespace cushrink
