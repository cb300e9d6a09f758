#pragma once

#include "cushrink/report/report.h"

namespace cushrink {

/// A report with nothing in it but what the input says.
Report reportOn(const Input &input, bool anonymous);

/// Makes the report's paths and command the ones that the user knows.
void showAsUserKnows(const Input &input, Report &report);

} // namespace cushrink
