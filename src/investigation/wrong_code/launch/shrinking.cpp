#include "cushrink/investigation/wrong_code/launch/shrinking.h"

#include <deque>

namespace cushrink {
namespace {

class LaunchShrinker {
public:
  explicit LaunchShrinker(const LaunchSearch &search) : best(*search.wrong), search_(search) {}

  WrongLaunch best;

  void shrinkGrid() {
    for (std::size_t axis = 0; axis < best.launch.grid.size(); ++axis)
      for (unsigned tooFew = 0; tooFew + 1 < best.launch.grid.at(axis);) {
        Launch fewer = best.launch;
        const unsigned count = fewer.grid.at(axis) =
            tooFew == 0 ? 1 : (tooFew + best.launch.grid.at(axis)) / 2;
        if (!take(std::move(fewer), /*sameValues=*/true))
          tooFew = count;
      }
  }

  void forgetVariables() {
    const auto forgetting = [&](std::size_t first, std::size_t end) {
      Launch launch = best.launch;
      for (std::size_t at = first; at < end; ++at)
        if (Region &region = launch.regions[at]; !region.name.empty() && !isPointedTo(region))
          region.bytes.clear();
      return take(std::move(launch), /*sameValues=*/true);
    };
    const std::size_t count = best.launch.regions.size();
    if (!forgetting(0, count))
      for (std::size_t at = 0; at < count; ++at)
        if (!best.launch.regions[at].name.empty())
          forgetting(at, at + 1);
  }

  /// Sets words to 0, by halves. Returns how many are left.
  std::size_t clearData(bool sameValues) {
    constexpr int mostTests = 400;
    std::vector<std::pair<std::size_t, std::size_t>> words;
    for (const auto [index, region] : llvm::enumerate(best.launch.regions))
      for (const std::size_t offset : dataWordsOf(best.launch, region.bytes))
        words.emplace_back(index, offset);
    std::size_t left = words.size();
    std::deque groups = {llvm::ArrayRef(words)};
    for (int tests = 0; !groups.empty() && left > 0 && tests < mostTests; ++tests, groups.pop_front()) {
      const auto group = groups.front();
      Launch launch = best.launch;
      for (const auto &[region, offset] : group) {
        Bytes &bytes = launch.regions[region].bytes;
        std::memset(bytes.data() + offset, 0, std::min(sizeof(std::int32_t), bytes.size() - offset));
      }
      if (take(std::move(launch), sameValues))
        left -= group.size();
      else if (group.size() > 1)
        groups.insert(groups.end(), {group.take_front(group.size() / 2), group.drop_front(group.size() / 2)});
    }
    return left;
  }

private:
  bool isPointedTo(const Region &region) const {
    const auto points = [&](const Bytes &bytes) {
      for (std::size_t at = 0; at < bytes.size(); at += sizeof(std::uint64_t))
        if (region.holds(valueAt<std::uint64_t>(bytes, at)))
          return true;
      return false;
    };
    return points(best.launch.parameters) ||
           llvm::any_of(best.launch.regions, [&](const Region &other) { return points(other.bytes); });
  }

  bool take(Launch launch, bool sameValues) {
    const auto actual = search_.builds[0]->replay(launch, *search_.replayer);
    const auto expected = actual
                              ? search_.builds[best.references.front() + 1]->replay(launch, *search_.replayer)
                              : std::nullopt;
    const auto found = expected
                           ? compareMemory(actual->memory, {expected->memory},
                                           search_.builds[0]->modules[best.module].rounds, &best.difference)
                                 .first
                           : std::nullopt;
    if (!found || (sameValues && found != best.difference))
      return false;
    best.launch = std::move(launch);
    best.difference = *found;
    return true;
  }

  const LaunchSearch &search_;
};

} // namespace

std::vector<std::size_t> dataWordsOf(const Launch &launch, const Bytes &bytes) {
  std::vector<std::size_t> words;
  for (std::size_t at = 0; at < bytes.size(); at += sizeof(std::int32_t))
    if (valueAt<std::int32_t>(bytes, at) != 0 &&
        regionOf(launch.regions, valueAt<std::uint64_t>(bytes, at / sizeof(std::uint64_t) *
                                                                   sizeof(std::uint64_t))) == nullptr)
      words.push_back(at);
  return words;
}

WrongLaunch shrinkLaunch(const LaunchSearch &search) {
  constexpr std::size_t fewWords = 64;
  LaunchShrinker shrinker(search);
  shrinker.shrinkGrid();
  shrinker.forgetVariables();
  // The same wrong value is the surest sign of the same bug, but a sum needs all of its terms for that.
  if (shrinker.clearData(/*sameValues=*/true) > fewWords) {
    shrinker.clearData(/*sameValues=*/false);
    shrinker.shrinkGrid();
  }
  return shrinker.best;
}

} // namespace cushrink
