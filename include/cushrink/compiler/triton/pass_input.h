#pragma once

#include "cushrink/compiler/run/replay.h"
#include "cushrink/compiler/tactics.h"

namespace cushrink {

/// The IR that the failing part of Triton was given, as a file; empty if the front end fails.
std::optional<Attachment> inputOfFailingPass(const Command &command, const std::string &text,
                                             const Runner &runner);

} // namespace cushrink
