#pragma once

#include "cushrink/reduce/tester.h"

namespace cushrink {

/// Finds the first of many probes that shows the failure, by testing them in ever smaller groups. Each
/// candidate inserts one line at the same place, and names its roots. The result does not depend on `jobs`.
void locate(const Offer &offer, Tester &tester, unsigned jobs, Finding &finding);

} // namespace cushrink
