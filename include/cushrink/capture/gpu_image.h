#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <elf.h>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

/// What a program hands the driver as a module: PTX, a cubin, or a fatbin of several. Preloaded libraries use
/// this too, so it needs nothing of LLVM's.
namespace cushrink::image {

template <class Value> Value fieldAt(const char *bytes, std::size_t offset) {
  Value value{};
  std::memcpy(static_cast<void *>(&value), bytes + offset, sizeof value);
  return value;
}

/// Zero past the end.
template <class Value> Value fieldIn(std::string_view bytes, std::size_t offset) {
  return offset + sizeof(Value) <= bytes.size() ? fieldAt<Value>(&bytes.front(), offset) : Value{};
}

inline bool isCubin(std::string_view image) { return image.starts_with(ELFMAG); }
inline bool isFatbin(std::string_view image) { return image.starts_with("\x50\xed\x55\xba"); }

/// The whole image that starts here, or that the runtime's wrapper here points to.
inline std::string_view at(const char *start) {
  if (std::strncmp(start, "\xb1\x43\x62\x46", 4) == 0)
    start = fieldAt<const char *>(start, 8);
  const std::string_view magic(start, strnlen(start, 4));
  if (isFatbin(magic))
    return {start, fieldAt<std::uint16_t>(start, 6) + fieldAt<std::uint64_t>(start, 8)};
  if (!isCubin(magic))
    return start;
  const auto header = fieldAt<Elf64_Ehdr>(start, 0);
  return {start, std::max(header.e_phoff + std::size_t{header.e_phnum} * header.e_phentsize,
                          header.e_shoff + std::size_t{header.e_shnum} * header.e_shentsize)};
}

/// One text or cubin in a fatbin.
struct Entry {
  enum Flag : std::uint32_t { Lz4 = 0x2000, Zstd = 0x8000, OneArchitecture = 0x100000 };

  bool isPtx = false;
  /// 90 for sm_90.
  unsigned architecture = 0;
  std::uint64_t flags = 0;
  std::string_view bytes;
  std::size_t unpackedSize = 0;
};

inline std::vector<Entry> entriesOf(std::string_view fatbin) {
  constexpr std::size_t leastHeader = 64;
  constexpr unsigned ptxKind = 1, cubinKind = 2;
  std::vector<Entry> entries;
  for (fatbin.remove_prefix(fieldIn<std::uint16_t>(fatbin, 6)); fatbin.size() >= leastHeader;) {
    const char *start = fatbin.data();
    const auto header = fieldAt<std::uint32_t>(start, 4);
    const auto size = fieldAt<std::uint64_t>(start, 8);
    if (header < leastHeader || header + size > fatbin.size())
      break;
    const auto flags = fieldAt<std::uint64_t>(start, 40);
    const std::size_t packed =
        (flags & (Entry::Lz4 | Entry::Zstd)) != 0 ? fieldAt<std::uint32_t>(start, 16) : size;
    if (const auto kind = fieldAt<std::uint16_t>(start, 0); kind == ptxKind || kind == cubinKind)
      entries.push_back({kind == ptxKind, fieldAt<std::uint32_t>(start, 28), flags,
                         fatbin.substr(header, packed), fieldAt<std::uint64_t>(start, 56)});
    fatbin.remove_prefix(header + size);
  }
  return entries;
}

/// What of a fatbin a device runs.
struct Choice {
  /// The PTX that its code is made from, where that is there.
  std::vector<Entry> ptx;
  /// Of that code; 0 if the fatbin has none for the device.
  unsigned architecture = 0;
  /// The driver compiles the PTX itself.
  bool byJit = true;
};

inline Choice choiceFor(std::string_view fatbin, unsigned device) {
  const std::vector<Entry> entries = entriesOf(fatbin);
  const auto rank = [&](const Entry &entry) {
    const bool runs = entry.architecture <= device && (entry.isPtx || entry.architecture / 10 == device / 10);
    return std::tuple(runs, !entry.isPtx, entry.architecture, entry.flags & Entry::OneArchitecture);
  };
  const auto best = std::ranges::max_element(entries, {}, rank);
  if (best == entries.end() || !std::get<0>(rank(*best)))
    return {};
  Choice choice{{}, best->architecture, best->isPtx};
  for (const Entry &entry : entries)
    if (entry.isPtx && entry.architecture == best->architecture &&
        std::get<3>(rank(entry)) == std::get<3>(rank(*best)))
      choice.ptx.push_back(entry);
  return choice;
}

/// The name under which a session keeps the PTX that `maker`, such as "nvrtc", has turned into this image.
inline std::string keptNameOf(std::string_view maker, std::string_view image) {
  return std::to_string(std::hash<std::string_view>()(image)) + "." + std::string(maker) + ".ptx";
}

} // namespace cushrink::image
