#pragma once

#include "cushrink/process/message.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <vector>

namespace cushrink {

using Bytes = std::vector<std::uint8_t>;

/// An allocation, or a `__device__`, `__managed__` or `__constant__` variable.
struct Region {
  /// A variable's symbol; empty for an allocation.
  std::string name;
  /// Where it lay in the program. Any aligned word that points into it is taken for a pointer.
  std::uint64_t address = 0;
  /// For a variable, none leaves it as it was compiled.
  Bytes bytes;

  /// The end counts, since ranges are given by it.
  bool holds(std::uint64_t pointer) const { return pointer >= address && pointer <= address + bytes.size(); }
};
template <class Stream> void fields(Stream &s, Region &v) { s(v.name, v.address, v.bytes); }

/// All that one launch of a kernel reads.
struct Launch {
  std::string kernel;
  /// Counts all of the program's launches, from 0.
  std::size_t number = 0;
  std::array<unsigned, 3> grid = {1, 1, 1};
  std::array<unsigned, 3> block = {1, 1, 1};
  unsigned sharedBytes = 0;
  Bytes parameters;
  /// Where each parameter starts.
  std::vector<std::size_t> offsets;
  std::vector<Region> regions;
};
template <class Stream> void fields(Stream &s, Launch &v) {
  s(v.kernel, v.number, v.grid, v.block, v.sharedBytes, v.parameters, v.offsets, v.regions);
}

/// The memory that one launch can reach, and that of all saved launches together.
constexpr std::size_t mostLaunchBytes = std::size_t{256} << 20;
constexpr std::size_t mostRecordedBytes = std::size_t{2} << 30;

/// The value at an offset; bytes past the end count as 0.
template <class Value> Value valueAt(const Bytes &bytes, std::size_t offset) {
  Value value{};
  if (offset < bytes.size())
    std::memcpy(&value, bytes.data() + offset, std::min(sizeof value, bytes.size() - offset));
  return value;
}

/// The region that a pointer is into, or else the one that it ends; null if there is none.
inline const Region *regionOf(const std::vector<Region> &regions, std::uint64_t pointer) {
  const Region *found = nullptr;
  for (const Region &region : regions)
    if (region.holds(pointer) && (found == nullptr || region.address > found->address))
      found = &region;
  return found;
}

} // namespace cushrink
