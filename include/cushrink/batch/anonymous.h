#pragma once

#include "cushrink/batch/parts.h"
#include "cushrink/report/word_filter.h"

/// `batch --anonymize`.
namespace cushrink {

/// Removes what an earlier batch without --anonymize wrote to its output folder, and warns of what else is
/// there.
void removePlainOutput(const OwnedFolder &output);

/// The filter for what a batch of these records writes and prints.
WordFilter filterFor(const std::vector<Record> &records);

/// With a digest in place of each path, and without the messages of the user's own compiles.
Part anonymised(Part part);
/// Likewise the bugs that an earlier summary carries over, unless it was anonymous too.
Json anonymisedBaseline(Json summary);

} // namespace cushrink
