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

struct Differences {
  std::optional<Difference> first;
  /// Some values differ by no more than fusing operations or fast-math allows.
  bool hasRounding = false;
};

/// Words on which the `expected` runs disagree among themselves do not count; nor, if the code `rounds`, do
/// floating-point values that are close. With `only`, no other word is looked at.
Differences compareMemory(const Memory &actual, const std::vector<Memory> &expected, bool rounds,
                          const Difference *only = nullptr);

} // namespace cushrink
