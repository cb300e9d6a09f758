#pragma once

#include "cushrink/compiler/compiler.h"
#include "cushrink/input/input.h"
#include "cushrink/logs/triage.h"

namespace cushrink {

/// For a call of a compiler for Windows, pasted or under WSL; empty for any other words.
std::optional<Input> inputOfWindowsCall(const Words &words, const InputRequest &request);

/// Says of each failure that a log shows on Windows how to get a file that cushrink can reduce.
void addStepsOnWindows(Triage &triage);

} // namespace cushrink
