#include "cushrink/investigation/wrong_code/gpu/difference.h"

#include <bit>
#include <cmath>

namespace cushrink {
namespace {

bool isPlainNan(std::int32_t word) { return llvm::is_contained({0x7fffffff, 0x7fc00000}, word & INT32_MAX); }

/// Integers and pointers, read as floating-point numbers, mostly lie outside this range.
bool isPlausibleFloat(std::int32_t word) {
  const float size = std::abs(std::bit_cast<float>(word));
  return word == 0 || (size > 1e-30F && size < 1e30F);
}

std::string placeOf(const Launch &launch, const Region &region, Address address) {
  if (!region.name.empty())
    return formatted("at byte {:N} of `{}`", address - region.address, region.name);
  std::string place = formatted("at address {:x}", address);
  Address nearest = region.allocation;
  if (nearest != 0)
    place = formatted("at byte {:N} of an allocation of {}", address - nearest,
                      counted(region.allocationBytes, "byte"));
  for (std::size_t at = 0; region.allocation != 0 && at < launch.parameters.size(); at += sizeof(Address)) {
    const auto pointer = valueAt<Address>(launch.parameters, at);
    if (pointer < nearest || pointer > address)
      continue;
    nearest = pointer + 1;
    place =
        formatted("{} behind a pointer in parameter {} (counting from 0)", counted(address - pointer, "byte"),
                  llvm::upper_bound(launch.offsets, at) - launch.offsets.begin() - 1);
  }
  return place;
}

} // namespace

std::string WrongLaunch::describe(bool hasFloats) const {
  const Region &region = launch.regions[difference.region];
  const bool asFloats =
      hasFloats && isPlausibleFloat(difference.actual) && isPlausibleFloat(difference.expected);
  return formatted(
      "the 32-bit word {} is {} instead of {}{}", placeOf(launch, region, region.address + difference.offset),
      difference.actual, difference.expected,
      asFloats ? formatted(" (as a float, {:E8} instead of {:E8})", std::bit_cast<float>(difference.actual),
                           std::bit_cast<float>(difference.expected))
               : "");
}

Differences compareMemory(const Memory &actual, const std::vector<Memory> &expected, bool hasFloats,
                          const Difference *only) {
  Differences found;
  const auto alike = [&](std::int32_t a, std::int32_t b) {
    return a == b || (hasFloats && isPlainNan(a) && isPlainNan(b));
  };
  for (std::size_t region = 0; region < actual.size(); ++region) {
    const Bytes &wrong = actual[region];
    const Bytes &right = expected.front()[region];
    if ((only != nullptr && only->region != region) || wrong.size() != right.size() ||
        llvm::all_of(expected, [&](const Memory &run) { return run[region] == wrong; }))
      continue;
    const std::size_t end = only != nullptr ? only->offset + 1 : right.size();
    for (std::size_t at = only != nullptr ? only->offset : 0; at < end; at += sizeof(std::int32_t)) {
      const Difference word{region, at, valueAt<std::int32_t>(right, at), valueAt<std::int32_t>(wrong, at)};
      const bool isNoise = llvm::any_of(llvm::drop_begin(expected), [&](const Memory &run) {
        return !alike(valueAt<std::int32_t>(run[region], at), word.expected);
      });
      const bool differs = !alike(word.actual, word.expected);
      found.hasNoise = found.hasNoise || isNoise;
      found.differsInNoise = found.differsInNoise || (isNoise && differs);
      if (differs && !isNoise && !found.first)
        found.first = word;
      if (found.first && expected.size() == 1)
        return found;
    }
  }
  return found;
}

} // namespace cushrink
