#pragma once

#include "cushrink/investigation/wrong_code/launch/finding.h"

namespace cushrink {

/// The wrong launch with as few blocks, as little data and as few variables as still show the difference.
WrongLaunch shrinkLaunch(const LaunchSearch &search);

/// The offsets of a region's words that are neither 0 nor part of a pointer.
std::vector<std::size_t> dataWordsOf(const Launch &launch, const Bytes &bytes);

} // namespace cushrink
