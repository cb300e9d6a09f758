#pragma once

#include "cushrink/investigation/wrong_code/gpu/replayer.h"

namespace cushrink {

/// A word that a launch leaves wrong.
struct Difference {
  std::size_t region = 0;
  std::size_t offset = 0;
  std::int32_t expected = 0;
  std::int32_t actual = 0;

  bool operator==(const Difference &) const = default;
};

/// A launch, and the word that it leaves wrong. One that faults or hangs has no such word.
struct WrongLaunch {
  Launch launch;
  Difference difference;

  /// "the 32-bit word 12 bytes behind the pointer in parameter 3 is -3 instead of -40".
  std::string describe(bool hasFloats) const;
};

struct Differences {
  /// Of those on which the expected runs agree.
  std::optional<Difference> first;
  /// The expected runs disagree on some word, and on one that differs.
  bool hasNoise = false;
  bool differsInNoise = false;
};

/// With `hasFloats`, the NaNs that hardware and compilers make count as one. With `only`, no other word is
/// looked at.
Differences compareMemory(const Memory &actual, const std::vector<Memory> &expected, bool hasFloats,
                          const Difference *only = nullptr);

} // namespace cushrink
