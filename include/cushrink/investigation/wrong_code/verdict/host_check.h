#pragma once

#include "cushrink/compiler/run/compile.h"
#include "cushrink/investigation/wrong_code/gpu/launch.h"

namespace cushrink {

struct HostCheck {
  /// The kernel has run to its end in each thread, and UBSan has found nothing.
  bool isClean = false;
  /// What UBSan reports; empty if nothing.
  std::string objection;
};

/// Runs a launch on the host under UBSan, one thread after another, from the source that `command` compiles.
/// Nothing is learnt of a kernel that the host compiler cannot compile or link.
HostCheck checkOnHost(const Command &command, const fs::path &source, const Launch &launch,
                      const Runner &runner);

} // namespace cushrink
