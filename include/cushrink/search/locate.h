#pragma once

#include "cushrink/search/repairer.h"

namespace cushrink {

/// Finds the first of many probes that shows the failure, by testing them in ever smaller groups. Each
/// candidate inserts one line at the same place, and names its roots. The result does not depend on the jobs.
void locate(const Offer &offer, Repairer &repairer, const Runner &runner, Finding &finding);

} // namespace cushrink
