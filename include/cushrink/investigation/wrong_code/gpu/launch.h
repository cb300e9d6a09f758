#pragma once

#include "cushrink/process/message.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <vector>

namespace cushrink {

using Bytes = std::vector<std::uint8_t>;

using Address = std::uint64_t;
using Shape = std::array<unsigned, 3>;

/// Memory that a launch reads or writes: a stretch of an allocation, or a `__device__`, `__managed__` or
/// `__constant__` variable.
struct Region {
  /// A variable's symbol; empty for an allocation.
  std::string name;
  /// Where it lay in the program.
  Address address = 0;
  /// For a variable, none leaves it as it was compiled.
  Bytes bytes;
  /// Where its allocation starts, and the size of that; 0 if the driver does not say.
  Address allocation = 0;
  std::size_t allocationBytes = 0;

  Address end() const { return address + bytes.size(); }
  /// The end counts, since ranges are given by it.
  bool holds(Address pointer) const { return pointer >= address && pointer <= end(); }
};
template <class Stream> void fields(Stream &s, Region &v) {
  s(v.name, v.address, v.bytes, v.allocation, v.allocationBytes);
}

/// A texture object. The layouts are cuda.h's CUDA_RESOURCE_DESC, CUDA_TEXTURE_DESC and
/// CUDA_ARRAY3D_DESCRIPTOR.
struct Texture {
  std::uint64_t handle = 0;
  struct Resource {
    unsigned type;
    Address memory;
    std::array<unsigned, 2> format;
    /// The bytes of linear memory; the width, the height and the pitch of pitched memory.
    std::array<std::size_t, 15> sizes;
  } resource = {};
  std::array<unsigned, 26> sampling = {};
  struct Shape {
    std::array<std::size_t, 3> extent;
    unsigned format;
    unsigned channels;
    unsigned flags;
  } shape = {};
  Bytes bytes;
};
template <class Stream> void fields(Stream &s, Texture &v) {
  s(v.handle, v.resource, v.sampling, v.shape, v.bytes);
}

/// All that one launch of a kernel reads.
struct Launch {
  std::string kernel;
  /// Counts all of its process's launches, from 0.
  std::size_t number = 0;
  Shape grid = {1, 1, 1};
  Shape block = {1, 1, 1};
  unsigned sharedBytes = 0;
  Bytes parameters;
  /// Where each parameter starts.
  std::vector<std::size_t> offsets;
  /// The stretches of allocations in the order of their addresses, and then the variables.
  std::vector<Region> regions;
  /// Zeros unless the launch asks for clusters.
  Shape cluster = {};
  bool cooperative = false;
  /// Those whose handles are among the parameters, in the order of their handles.
  std::vector<Texture> textures;

  bool isOneThread() const { return grid == Shape{1, 1, 1} && block == grid; }
};
template <class Stream> void fields(Stream &s, Launch &v) {
  s(v.kernel, v.number, v.grid, v.block, v.sharedBytes, v.parameters, v.offsets, v.regions, v.cluster,
    v.cooperative, v.textures);
}

/// What becomes of a launch. After a fault or a hang the context is of no more use.
enum class Fate : std::uint8_t { Ends, DoesNotStart, Faults, Hangs };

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
