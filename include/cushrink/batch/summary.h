#pragma once

#include "cushrink/batch/parts.h"

namespace cushrink {

/// The result of a batch, as it is stored in summary.json; docs/formats.md lists its fields.
/// `baseline` is an earlier summary, or null. `reduced` counts the reductions that this run made.
Json summarise(const Part &part, const fs::path &output, const Json &baseline, std::size_t reduced);

/// From a summary.json, or the folder that holds one.
Json readSummary(const fs::path &place);

std::string summaryAsText(const Json &summary, const fs::path &output);
std::string summaryAsMarkdown(const Json &summary);
/// A known bug is a skipped test, unless `knownFail`.
std::string summaryAsJunit(const Json &summary, bool knownFail = false);
std::string summaryAsHtml(const Json &summary);

/// Writes summary.json, summary.md, junit.xml and index.html.
void writeSummaries(const Json &summary, const OwnedFolder &output, bool knownFail);
/// Throws if one of those files is there and is not cushrink's.
void requireOwnSummaries(const OwnedFolder &output);

} // namespace cushrink
