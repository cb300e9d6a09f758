#pragma once

#include <string>

namespace cushrink {

/// Counts the instructions of `withRaceWatch` that have been noted.
constexpr const char *racesVariable = "cushrink_races";

/// Notes each instruction that reaches a place in shared memory which another thread of the first block has
/// reached since the last barrier, where one of the two writes; and each that reads a place which none has
/// written. That costs a replay milliseconds, and compute-sanitizer seconds. Nothing is watched in a kernel
/// whose threads agree by other means than barriers of the whole block or warp.
std::string withRaceWatch(const std::string &ptx);

} // namespace cushrink
