#pragma once

#include "cushrink/investigation/wrong_code/differential.h"
#include "cushrink/reduction/target.h"

namespace cushrink {

/// The target for --wrong-code: the program prints or returns something else than its reference builds, which
/// agree and repeat. Null if it prints the same. Throws if it needs a GPU and there is none, or cannot be
/// judged.
std::unique_ptr<Target> wrongCodeTarget(const Task &task, std::vector<Reference> references,
                                        const ProgramRun &how = {});

} // namespace cushrink
