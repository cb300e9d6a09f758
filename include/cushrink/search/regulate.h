#pragma once

#include "cushrink/search/repairer.h"

namespace cushrink {

/// Keeps a text from coming to rest just at the oracle's limit. The candidates are pairs: a step towards the
/// limit, and a longer one away from it. Where the first loses the failure, the second is taken.
void regulate(const Offer &offer, Repairer &repairer, const Runner &runner, Finding &finding);

} // namespace cushrink
