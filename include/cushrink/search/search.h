#pragma once

#include "cushrink/search/repairer.h"

namespace cushrink {

/// Finds the candidates that can all be applied. Tries them in parallel, with the result of trying them one
/// after another: each test assumes that those still running will fail, and is thrown away if one does not.
/// Calls `tested` after each test, one call at a time.
void search(
    const Offer &offer, Repairer &repairer, const Runner &runner, Finding &finding,
    const std::function<void()> &tested = [] {});

} // namespace cushrink
