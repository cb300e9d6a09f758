#pragma once

#include "cushrink/capture/session.h"

/// Supervising the steps of a compile, and not only the whole.
namespace cushrink {

/// From here on, each cicc and ptxas that this process starts gets a supervisor of the session, which finds
/// `mark` in `watching::stepVariable`.
void watchSteps(const fs::path &mark, const Recording &recording, const fs::path &session);
/// Whether this process stands for such a step.
bool isWatchedStep();

/// Runs a compiler as `supervise` does, for a session that keeps PTX.
int runKeepingPtx(const fs::path &program, const Words &words, const Recording &recording,
                  const fs::path &session);

/// The call of a compiler's driver, such as nvcc, one of whose steps has assembled a PTX file that was kept.
std::optional<Command> driverCallBehind(const fs::path &keptPtx);

} // namespace cushrink
