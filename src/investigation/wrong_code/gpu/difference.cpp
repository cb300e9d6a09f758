#include "cushrink/investigation/wrong_code/gpu/difference.h"

#include <cmath>

namespace cushrink {
namespace {

/// Integers and pointers, read as floating-point numbers, mostly lie outside this range.
template <class Real> bool isPlausible(Real value) {
  return value == 0 || (std::abs(value) > Real(1e-30) && std::abs(value) < Real(1e30));
}

/// Where terms cancel, the error is that of a typical value, however small the result.
template <class Real> double typicalSizeIn(const Bytes &bytes) {
  std::vector<Real> sizes;
  for (std::size_t at = 0; at < bytes.size(); at += sizeof(Real))
    if (const auto value = valueAt<Real>(bytes, at); value != 0 && isPlausible(value))
      sizes.push_back(std::abs(value));
  const auto middle = sizes.begin() + static_cast<std::ptrdiff_t>(sizes.size() / 2);
  std::nth_element(sizes.begin(), middle, sizes.end());
  return sizes.empty() ? 0 : *middle;
}

template <class Real>
bool areClose(const Bytes &a, const Bytes &b, std::size_t offset, double typical, double tolerance) {
  const auto x = valueAt<Real>(a, offset / sizeof(Real) * sizeof(Real));
  const auto y = valueAt<Real>(b, offset / sizeof(Real) * sizeof(Real));
  return isPlausible(x) && isPlausible(y) &&
         std::abs(x - y) <= tolerance * std::max<double>(std::abs(y), typical);
}

} // namespace

Differences compareMemory(const Memory &actual, const std::vector<Memory> &expected, bool rounds,
                          const Difference *only) {
  constexpr double floatTolerance = 1e-4, doubleTolerance = 1e-10;
  Differences found;
  for (std::size_t region = 0; region < actual.size() && !found.first; ++region) {
    const Bytes &wrong = actual[region];
    const Bytes &right = expected.front()[region];
    if (wrong == right || wrong.size() != right.size() || (only != nullptr && only->region != region))
      continue;
    const double typicalFloat = rounds ? typicalSizeIn<float>(right) : 0;
    const double typicalDouble = rounds ? typicalSizeIn<double>(right) : 0;
    std::size_t noisy = 0;
    std::size_t differing = 0;
    for (std::size_t at = 0; at < right.size(); at += sizeof(std::int32_t)) {
      const Difference word{region, at, valueAt<std::int32_t>(right, at), valueAt<std::int32_t>(wrong, at)};
      if (llvm::any_of(expected, [&](const Memory &run) {
            return valueAt<std::int32_t>(run[region], at) != word.expected;
          }))
        ++noisy;
      else if (word.expected == word.actual || (only != nullptr && only->offset != at))
        continue;
      else if (rounds && (areClose<float>(wrong, right, at, typicalFloat, floatTolerance) ||
                          areClose<double>(wrong, right, at, typicalDouble, doubleTolerance)))
        found.hasRounding = true;
      else if (differing++ == 0)
        found.first = word;
    }
    // Where atomics decide the order of a list, some of its words agree by luck.
    constexpr std::size_t fewNoisyWords = 8;
    if (noisy >= fewNoisyWords && noisy * fewNoisyWords >= differing)
      found.first.reset();
  }
  return found;
}

} // namespace cushrink
