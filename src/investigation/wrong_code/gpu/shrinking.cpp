#include "cushrink/investigation/wrong_code/gpu/shrinking.h"

#include "cushrink/investigation/wrong_code/gpu/undo_log.h"

#include <deque>

namespace cushrink {
namespace {

bool take(WrongLaunch &wrong, Launch launch, const Builds &builds, bool sameValues) {
  const std::optional<Difference> found = builds.differenceAt(launch, wrong.difference);
  if (!found || (sameValues && (found->expected != wrong.difference.expected ||
                                (builds.tries == 1 && found != wrong.difference))))
    return false;
  wrong = {std::move(launch), *found};
  return true;
}

/// Calls `use` with each aligned word of the launch's parameters and memory.
void forEachPointer(const Launch &launch, llvm::function_ref<void(Address)> use) {
  const auto scan = [&](const Bytes &bytes) {
    for (std::size_t at = 0; at < bytes.size(); at += sizeof(Address))
      if (const auto word = valueAt<Address>(bytes, at); word > UINT32_MAX)
        use(word);
  };
  scan(launch.parameters);
  for (const Region &region : launch.regions)
    scan(region.bytes);
}

/// The same wrong word in other regions; empty if they lack it.
std::optional<WrongLaunch> withRegions(const WrongLaunch &wrong, std::vector<Region> regions) {
  WrongLaunch moved = wrong;
  moved.launch.regions = std::move(regions);
  if (wrong.difference == Difference())
    return moved;
  const Region &old = wrong.launch.regions[wrong.difference.region];
  const Address address = old.address + wrong.difference.offset;
  for (const auto [index, region] : llvm::enumerate(moved.launch.regions)) {
    if (region.name != old.name ||
        (old.name.empty() && (address < region.address || address >= region.end())))
      continue;
    moved.difference.region = index;
    moved.difference.offset = address - region.address;
    return moved;
  }
  return std::nullopt;
}

void forgetVariables(WrongLaunch &wrong, const Builds &builds) {
  for (std::size_t at = 0; at < wrong.launch.regions.size(); ++at) {
    const Region &region = wrong.launch.regions[at];
    bool isNeeded = region.name.empty();
    if (!isNeeded)
      forEachPointer(wrong.launch, [&](Address word) { isNeeded = isNeeded || region.holds(word); });
    if (isNeeded)
      continue;
    Launch launch = wrong.launch;
    launch.regions[at].bytes.clear();
    take(wrong, std::move(launch), builds, /*sameValues=*/true);
  }
}

/// Sets words to 0, by halves. Returns how many are left.
std::size_t clearData(WrongLaunch &wrong, const Builds &builds, bool sameValues) {
  constexpr int mostTests = 400;
  constexpr double mostSeconds = 5;
  const Stopwatch stopwatch;
  std::vector<std::pair<std::size_t, std::size_t>> words;
  for (const auto [index, region] : llvm::enumerate(wrong.launch.regions))
    for (const std::size_t offset : dataWordsOf(wrong.launch, region.bytes))
      words.emplace_back(index, offset);
  std::size_t left = words.size();
  std::deque groups = {llvm::ArrayRef(words)};
  for (int tests = 0; !groups.empty() && left > 0 && tests < mostTests && stopwatch.seconds() < mostSeconds;
       ++tests, groups.pop_front()) {
    const auto group = groups.front();
    Launch launch = wrong.launch;
    for (const auto &[region, offset] : group) {
      Bytes &bytes = launch.regions[region].bytes;
      std::memset(bytes.data() + offset, 0, std::min(sizeof(std::int32_t), bytes.size() - offset));
    }
    if (take(wrong, std::move(launch), builds, sameValues))
      left -= group.size();
    else if (group.size() > 1)
      groups.insert(groups.end(), {group.take_front(group.size() / 2), group.drop_front(group.size() / 2)});
  }
  return left;
}

} // namespace

std::optional<Difference> Builds::differenceAt(const Launch &launch, const Difference &word) const {
  const std::optional<Memory> expected = replayer->run(reference, reference.kernels.front(), launch);
  for (int turn = 0; expected && turn < tries; ++turn) {
    const Replayed seen = replayer->serve(replayer->requestFor(actual, kernel, launch));
    if (seen.fate != fate)
      continue;
    if (fate != Fate::Ends)
      return word;
    if (const auto found = compareMemory(seen.memory, {*expected}, reference.hasFloats, &word).first)
      return found;
  }
  return std::nullopt;
}

void shrinkShape(WrongLaunch &wrong, Shape Launch::*shape, const Builds &builds, unsigned steps) {
  for (std::size_t axis = 0; axis < Shape().size(); ++axis) {
    const unsigned step = shape == &Launch::grid ? std::max(wrong.launch.cluster.at(axis), 1U)
                          : axis == 0            ? steps
                                                 : 1;
    // The first wrong word mostly belongs to one of the first blocks, so the search starts low.
    constexpr unsigned growth = 4;
    for (unsigned tooFew = 0, enough = 0; (enough = (wrong.launch.*shape).at(axis) / step) > tooFew + 1;) {
      const unsigned count = std::min(growth * tooFew + 1, (tooFew + enough) / 2);
      Launch fewer = wrong.launch;
      (fewer.*shape).at(axis) = count * step;
      if (!take(wrong, std::move(fewer), builds, /*sameValues=*/true))
        tooFew = count;
    }
  }
}

void shrinkCounts(WrongLaunch &wrong, const Builds &builds) {
  // Above this a word is more likely half of a pointer, or a floating-point number.
  constexpr std::uint32_t growth = 16, mostCount = 1 << 28;
  for (std::size_t at = 0; at + sizeof(std::uint32_t) <= wrong.launch.parameters.size();
       at += sizeof(std::uint32_t)) {
    const auto own = valueAt<std::uint32_t>(wrong.launch.parameters, at);
    const auto whole = valueAt<Address>(wrong.launch.parameters, at / sizeof(Address) * sizeof(Address));
    const bool isPointer = llvm::any_of(wrong.launch.regions, [&](const Region &region) {
      return region.holds(whole) || whole - region.allocation < region.allocationBytes;
    });
    for (std::uint32_t count = 1; !isPointer && own < mostCount && count < own / growth; count *= growth) {
      Launch fewer = wrong.launch;
      std::memcpy(fewer.parameters.data() + at, &count, sizeof count);
      if (take(wrong, std::move(fewer), builds, /*sameValues=*/true))
        break;
    }
  }
}

void trimMemory(WrongLaunch &wrong, const Module &tracer, Replayer &replayer) {
  ReplayRequest request = replayer.requestFor(tracer, tracer.kernels.front(), wrong.launch);
  request.traces = true;
  const Replayed traced = replayer.serve(request);
  if (traced.fate != Fate::Ends)
    return;
  std::vector<Region> regions;
  for (const Region &region : wrong.launch.regions) {
    if (!region.name.empty()) {
      regions.push_back(region);
      continue;
    }
    for (auto granule = llvm::lower_bound(traced.touched, region.address);
         granule != traced.touched.end() && *granule < region.end(); ++granule) {
      if (regions.empty() || regions.back().end() != *granule ||
          regions.back().allocation != region.allocation)
        regions.push_back({"", *granule, {}, region.allocation, region.allocationBytes});
      llvm::append_range(
          regions.back().bytes,
          llvm::ArrayRef(region.bytes).drop_front(*granule - region.address).take_front(UndoLog::granule));
    }
  }
  wrong = withRegions(wrong, std::move(regions)).value_or(wrong);
}

void shrinkData(WrongLaunch &wrong, const Builds &builds) {
  constexpr std::size_t fewWords = 64;
  forgetVariables(wrong, builds);
  // The same wrong value is the surest sign of the same bug, but a sum needs all of its terms for that.
  if (clearData(wrong, builds, /*sameValues=*/true) > fewWords) {
    clearData(wrong, builds, /*sameValues=*/false);
    shrinkShape(wrong, &Launch::grid, builds);
  }
}

std::optional<WrongLaunch> withWholeArrays(const WrongLaunch &wrong) {
  constexpr std::size_t mostBytes = 256 << 20, widestLoad = 32;
  std::vector<Region> arrays;
  for (llvm::ArrayRef rest = wrong.launch.regions; !rest.empty();) {
    const Region &first = rest.front();
    const auto parts = rest.take_front(std::max<std::size_t>(
        1, rest.take_while([&](const Region &each) {
                 return each.name.empty() && each.allocation == first.allocation && first.allocation != 0;
               })
               .size()));
    rest = rest.drop_front(parts.size());
    Region &array = arrays.emplace_back(first);
    Address end = parts.back().end();
    if (first.allocation == 0)
      continue;
    forEachPointer(wrong.launch, [&](Address word) {
      if (word >= first.allocation && word < first.allocation + first.allocationBytes) {
        array.address = std::min(array.address, word / widestLoad * widestLoad);
        end = std::max(end, word);
      }
    });
    end = std::min(end, first.allocation + first.allocationBytes);
    if (end - array.address > mostBytes)
      return std::nullopt;
    array.bytes.assign(end - array.address, 0);
    for (const Region &part : parts)
      std::memcpy(array.bytes.data() + (part.address - array.address), part.bytes.data(),
                  std::min(part.end(), end) - part.address);
  }
  return withRegions(wrong, std::move(arrays));
}

std::vector<std::size_t> dataWordsOf(const Launch &launch, const Bytes &bytes) {
  std::vector<std::size_t> words;
  for (std::size_t at = 0; at < bytes.size(); at += sizeof(std::int32_t))
    if (valueAt<std::int32_t>(bytes, at) != 0 &&
        regionOf(launch.regions, valueAt<Address>(bytes, at / sizeof(Address) * sizeof(Address))) == nullptr)
      words.push_back(at);
  return words;
}

} // namespace cushrink
