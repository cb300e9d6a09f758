#pragma once

#include "cushrink/batch/parts.h"
#include "cushrink/report/gate.h"

/// `batch --anonymize`.
namespace cushrink {

/// Removes what an earlier batch without --anonymize left in its output folder. Throws if `input` is among
/// it.
void removePlainOutput(const fs::path &output, const fs::path &input);

/// The gate for what a batch of these records writes and prints.
Gate gateFor(const std::vector<Record> &records);

/// With a digest in place of each path, and without the messages of the user's own compiles.
Part anonymised(Part part);
/// Likewise the bugs that an earlier summary carries over, unless it was anonymous too.
Json anonymisedBaseline(Json summary);

} // namespace cushrink
