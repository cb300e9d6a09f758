#pragma once

#include "cushrink/language/language.h"

namespace cushrink {

/// As `Language::changesAround`.
std::vector<SourceChange> proposeSourceChanges(const LinesByFile &lines, StringRef repro,
                                               bool inCodeGeneration);

} // namespace cushrink
