#pragma once

#include "cushrink/compiler/run/compile.h"

namespace cushrink {

/// The jobs that the driver would run, were its files kept in `kept`, by what `-###` prints. None if it
/// refuses the command, and `refusal` then holds its run.
std::vector<Step> clangJobsOf(const Command &command, const fs::path &kept, const Runner &runner,
                              Outcome *refusal = nullptr);

/// The `-cc1` job for this architecture, or for the host if that is empty; null if there is none.
const Step *frontEndJobFor(const std::vector<Step> &jobs, StringRef architecture);

/// What that job's preprocessor makes of its input; empty if it fails.
std::string preprocessedBy(Step job, const Command &command, const Runner &runner);

} // namespace cushrink
