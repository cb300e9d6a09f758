#pragma once

#include "cushrink/investigation/wrong_code/gpu/driver.h"

#include <algorithm>
#include <bit>
#include <optional>
#include <utility>

namespace cushrink {

/// The host's side of the log in which an instrumented kernel saves each granule of memory before it first
/// touches it. So a launch can be undone at a cost in proportion to what it writes, however its pointers are
/// stored and however large its allocations are. `withUndoLog` makes the device's side.
class UndoLog {
public:
  static constexpr std::size_t granule = 32;
  struct Entry {
    Address address;
    std::uint64_t slot;
    std::array<std::uint8_t, granule> before;
    std::array<std::uint8_t, granule> expected;
  };
  /// What `settle` does with each entry, in this order.
  enum Action : std::uint8_t { Keep = 1, Compare = 2, Undo = 4, Forget = 8 };

  /// The variable and the kernels that `withUndoLog` adds.
  static constexpr const char *variable = "cushrink_log", *settler = "cushrink_settle",
                              *coverer = "cushrink_cover";

  /// Makes room for about this much memory, if the device can spare it, and starts a new log for the module.
  bool begin(Handle module, std::size_t bytes, Handle stream) {
    stream_ = stream;
    Address pointer = 0;
    std::size_t size = 0;
    if (!reserve(bytes) || !driverDoes("cuModuleGetGlobal_v2", &pointer, &size, module, variable) ||
        !driverDoes("cuModuleGetFunction", &settler_, module, settler) ||
        !driverDoes("cuModuleGetFunction", &coverer_, module, coverer))
      return false;
    if (!std::exchange(isClean_, false))
      driverDoes("cuMemsetD8Async", control_.table, '\0', tableBytes(), stream);
    control_.count = control_.differing = 0;
    return upload(memory_, &control_, sizeof control_, stream) &&
           upload(pointer, &memory_, sizeof memory_, stream);
  }

  /// Saves memory that the kernel reaches in a way that cannot be instrumented.
  void cover(Address start, std::size_t bytes) const {
    startHelper(coverer_, start, (bytes + granule - 1) / granule);
  }

  /// Returns once it is done.
  bool settle(unsigned actions) {
    startHelper(settler_, memory_, actions);
    const bool done = download(&control_, memory_, sizeof control_, stream_);
    isClean_ = (actions & Forget) != 0;
    return done;
  }

  /// As of the last `settle`. The kernel has then been cut short, before it wrote what could not be saved.
  bool overflowed() const { return control_.count > control_.capacity; }
  /// Whether a word has differed from the expected one since the last call.
  bool tookDifference() {
    const bool differs = std::exchange(control_.differing, 0) != 0;
    return differs && upload(memory_, &control_, sizeof control_, stream_);
  }

  /// In the order of their addresses.
  std::vector<Entry> entries() const {
    std::vector<Entry> all(overflowed() ? 0 : control_.count);
    download(all.data(), control_.entries, all.size() * sizeof(Entry), stream_);
    std::ranges::sort(all, {}, &Entry::address);
    return all;
  }

  /// False if there was nothing to give back.
  bool release() {
    control_.capacity = 0;
    wanted_ = 0;
    return memory_ != 0 && driverDoes("cuMemFree_v2", std::exchange(memory_, 0));
  }

private:
  struct Control {
    Address table;
    Address entries;
    std::uint32_t mask;
    std::uint32_t capacity;
    std::uint32_t count;
    std::uint32_t differing;
    /// For a dependency that no optimiser removes.
    std::uint32_t zero;
  };

  std::size_t tableBytes() const { return (std::size_t{control_.mask} + 1) * sizeof(Address); }

  bool reserve(std::size_t bytes) {
    // More threads than any device runs at once, so that there is room for all that overshoot.
    constexpr std::size_t leastEntries = 1 << 19, mostEntries = 1 << 27, shareOfFree = 4;
    constexpr std::size_t bytesOfAnEntry = sizeof(Entry) + 2 * sizeof(Address), controlBytes = 256;
    std::size_t capacity = std::clamp(std::bit_ceil(bytes / granule), leastEntries, mostEntries);
    if (capacity <= wanted_)
      return memory_ != 0;
    release();
    wanted_ = capacity;
    std::size_t free = 0;
    std::size_t total = 0;
    driverDoes("cuMemGetInfo_v2", &free, &total);
    while (capacity > leastEntries && capacity * bytesOfAnEntry > free / shareOfFree)
      capacity /= 2;
    if (!driverDoes("cuMemAlloc_v2", &memory_,
                    controlBytes + capacity * bytesOfAnEntry + leastEntries * sizeof(Entry)))
      return false;
    control_ = {.table = memory_ + controlBytes,
                .mask = static_cast<std::uint32_t>(2 * capacity - 1),
                .capacity = static_cast<std::uint32_t>(capacity)};
    control_.entries = control_.table + tableBytes();
    isClean_ = false;
    return true;
  }

  void startHelper(Handle function, std::uint64_t first, std::uint64_t second) const {
    static const auto &helper =
        *new Launch{.grid = {512, 1, 1}, .block = {256, 1, 1}, .offsets = {0, sizeof first}};
    const std::array both = {first, second};
    const auto *bytes = reinterpret_cast<const std::uint8_t *>(both.data());
    startKernel(function, helper, {bytes, bytes + sizeof both}, stream_);
  }

  Address memory_ = 0;
  std::size_t wanted_ = 0;
  Control control_ = {};
  bool isClean_ = false;
  Handle stream_ = nullptr;
  Handle settler_ = nullptr;
  Handle coverer_ = nullptr;
};

} // namespace cushrink
