#pragma once

#include "cushrink/capture/session.h"

namespace cushrink {

/// Runs a compiler or a whole build as if cushrink were not there, and ends as it does. Each compile under it
/// is recorded; nothing that goes wrong in recording changes the result.
int launch(const Words &words, const Recording &recording);

} // namespace cushrink
