#pragma once

#include "cushrink/investigation/wrong_code/differential.h"
#include "cushrink/investigation/wrong_code/launch/kernel_source.h"
#include "cushrink/investigation/wrong_code/launch/program_code.h"
#include "cushrink/investigation/wrong_code/verdict/judge.h"
#include "cushrink/reduction/target.h"

namespace cushrink {

/// Reduces the source of a wrong launch's kernel, and that launch, to a program that checks one value. Null
/// if the launch cannot be written as a program. The replayer must outlive the target.
std::unique_ptr<Target> launchTarget(const KernelSource &kernel, const std::vector<Reference> &references,
                                     const Accusation &accusation, const Failure &failure);

} // namespace cushrink
