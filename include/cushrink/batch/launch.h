#pragma once

#include "cushrink/failure/check.h"

namespace cushrink {

/// Runs a compiler as if cushrink were not there, and ends as it does. If the compiler itself has failed,
/// that is recorded in `records` first; nothing that goes wrong in recording changes the result. Without
/// `conditions` nothing is recorded.
int launch(const Words &words, const fs::path &records, const std::function<Conditions()> &conditions);

} // namespace cushrink
