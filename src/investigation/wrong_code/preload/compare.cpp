// One launch, run by the reference and then by the program.

#include "cushrink/investigation/wrong_code/gpu/textures.h"
#include "cushrink/investigation/wrong_code/gpu/undo_log.h"
#include "shadow.h"

#include <map>
#include <set>

namespace cushrink::shadowing {
namespace {

/// By the context.
auto &logs = *new std::map<Handle, UndoLog>;
const double secondsAtStart = secondsNow();
double secondsComparing = 0;
std::size_t launchesSoFar = 0;

UndoLog &logOfThisContext() {
  Handle context = nullptr;
  driverDoes("cuCtxGetCurrent", &context);
  return logs[context];
}

/// Sizes by where they start.
using Allocations = std::map<Address, std::size_t>;

std::pair<Address, std::size_t> allocationAround(Address pointer) {
  constexpr Address lowest = 1 << 20, highest = Address{1} << 57;
  std::pair<Address, std::size_t> found;
  return pointer >= lowest && pointer < highest &&
                 driverDoes("cuMemGetAddressRange_v2", &found.first, &found.second, pointer)
             ? found
             : std::pair<Address, std::size_t>();
}

void addPointedTo(const Bytes &bytes, Allocations &allocations) {
  for (std::size_t at = 0; at + sizeof(Address) <= bytes.size(); at += sizeof(Address))
    if (const auto found = allocationAround(valueAt<Address>(bytes, at)); found.second != 0)
      allocations.insert(found);
}

/// Also those that a tensor map in memory describes, and the later mappings of one reserved range.
void widenForCover(const Bytes &parameters, Handle stream, Allocations &allocations) {
  constexpr int rangeStart = 11;
  for (std::size_t at = 0; at + sizeof(Address) <= parameters.size(); at += sizeof(Address)) {
    const auto pointer = valueAt<Address>(parameters, at);
    const auto [start, size] = allocationAround(pointer);
    if (Bytes first(sizeof(Address));
        pointer + first.size() <= start + size && download(first.data(), pointer, first.size(), stream))
      addPointedTo(first, allocations);
  }
  for (const auto &[start, size] : allocations) {
    std::array<Address, 2> ranges = {};
    if (driverDoes("cuPointerGetAttribute", ranges.data(), rangeStart, start) &&
        driverDoes("cuPointerGetAttribute", &ranges[1], rangeStart, start + size) && ranges[0] == ranges[1])
      if (const auto next = allocationAround(start + size); next.second != 0)
        allocations.insert(next);
  }
}

std::vector<Texture> texturesAmong(const Bytes &parameters, Handle stream) {
  // The driver numbers them from 1, and allows no more than this.
  constexpr std::uint64_t mostTextures = 1 << 20;
  std::set<std::uint64_t> words;
  for (std::size_t at = 0; at < parameters.size(); at += sizeof(std::uint64_t))
    words.insert(valueAt<std::uint64_t>(parameters, at));
  std::vector<Texture> found;
  for (const std::uint64_t word : words)
    if (auto texture = word != 0 && word < mostTextures ? saveTexture(word, stream) : std::nullopt)
      found.push_back(std::move(*texture));
  return found;
}

class Comparison {
public:
  Comparison(Kernel &kernel, Launch &launch, Handle stream, const std::function<int()> &real)
      : kernel_(kernel), launch_(launch), stream_(stream), real_(real), ordinal_(kernel.tally->launches++) {
    launch.number = launchesSoFar++;
  }

  /// Makes the program's launch in any case, and returns its status.
  int make() {
    if (!settings().kernel.empty()) {
      const bool saved = save();
      const int status = real_();
      if (saved)
        ends(awaitStream(stream_, patience_));
      return status;
    }
    if (!runLogged(Purpose::Reference, UndoLog::Keep | UndoLog::Undo))
      return real_();
    if (!kernel_.needsTwin) {
      const int status = real_();
      if (status != 0 || !ends(awaitStream(stream_, patience_)) || !differs(0))
        return finish(status, /*agrees=*/status == 0 && kernel_.tally->fate == Fate::Ends);
      const Reply &known = kernel_.build(Purpose::Reference)->reply;
      if (!known.excuse.empty()) {
        kernel_.giveUp(known.excuse);
        return finish(status, /*agrees=*/false);
      }
      log_.settle(UndoLog::Undo);
      kernel_.needsTwin = known.isInexact;
    }
    const StandIn *twin = kernel_.needsTwin ? kernel_.build(Purpose::Twin) : nullptr;
    const bool agrees = twin != nullptr && ends(run(*twin, patience_)) && !differs(UndoLog::Undo);
    kernel_.tally->rounded += agrees ? 1 : 0;
    finish(0, agrees);
    // A second may show what the first could not, if that was for noise.
    constexpr unsigned mostSuspects = 2;
    if (!agrees && !kernel_.isGivenUp && save() && ++kernel_.suspects == mostSuspects)
      kernel_.giveUp("");
    return real_();
  }

private:
  int finish(int status, bool agrees) {
    kernel_.tally->compared += agrees ? 1 : 0;
    log_.settle(UndoLog::Forget);
    return status;
  }

  bool differs(unsigned then) { return log_.settle(UndoLog::Compare | then) && log_.tookDifference(); }

  /// For an optimised build.
  bool ends(Fate fate) {
    if (fate == Fate::DoesNotStart)
      kernel_.giveUp("its build with exact arithmetic does not start");
    if (fate == Fate::Faults || fate == Fate::Hangs) {
      kernel_.tally->fate = fate;
      kernel_.tally->fatalOrdinal = ordinal_;
      kernel_.giveUp("");
    }
    // Nothing else ends a kernel.
    if (fate == Fate::Hangs)
      _exit(1);
    return fate == Fate::Ends;
  }

  Fate run(const StandIn &build, double seconds) const {
    for (const StandIn::Shared &variable : build.variables)
      if (variable.copy != 0)
        driverDoes("cuMemcpyDtoDAsync_v2", variable.copy, variable.address, variable.size, stream_);
    return runKernel(build.function, launch_, launch_.parameters, stream_, seconds);
  }

  /// Leaves the memory as it was.
  bool runLogged(Purpose which, unsigned actions) {
    const StandIn *build = kernel_.build(which);
    if (build == nullptr)
      return false;
    Allocations allocations;
    addPointedTo(launch_.parameters, allocations);
    if (build->reply.needsCover)
      widenForCover(launch_.parameters, stream_, allocations);
    std::size_t bytes = 0;
    for (const auto &allocation : allocations)
      bytes += allocation.second;
    for (const StandIn::Shared &variable : build->variables)
      bytes += variable.size;
    if (!log_.begin(build->module, bytes, stream_))
      return refuse("the GPU has no memory to spare");
    if (build->reply.needsCover) {
      for (const auto &[start, size] : allocations)
        log_.cover(start, size);
      log_.settle(0);
    }
    const double start = secondsNow();
    const Fate fate = log_.overflowed() ? Fate::Ends : run(*build, settings().seconds);
    constexpr double leastSeconds = 3, timesTheReference = 10;
    patience_ = leastSeconds + timesTheReference * (secondsNow() - start);
    if (fate == Fate::Hangs) {
      refuse("it does not end without optimisation either; if it is only slow, raise --timeout");
      _exit(1);
    }
    if (fate != Fate::Ends)
      return refuse(fate == Fate::Faults
                        ? "it faults without optimisation too, so the bug is likely to be the program's"
                        : "its reference does not start with the same shape and resources");
    return log_.settle(actions) &&
           (!log_.overflowed() || refuse("it touches more memory than the GPU has room to save"));
  }

  bool refuse(const char *reason) {
    kernel_.giveUp(reason);
    return false;
  }

  /// Writes down all that the launch touches, as it is before it.
  bool save() {
    if (!runLogged(Purpose::Tracer, UndoLog::Undo))
      return false;
    std::vector<Region> variables;
    for (const StandIn::Shared &shared : kernel_.build(Purpose::Tracer)->variables) {
      Region &variable = variables.emplace_back(Region{shared.symbol, shared.address, Bytes(shared.size)});
      download(variable.bytes.data(), variable.address, variable.bytes.size(), stream_);
    }
    std::vector<Region> &regions = launch_.regions;
    std::pair<Address, std::size_t> around;
    for (const UndoLog::Entry &entry : log_.entries()) {
      if (std::ranges::any_of(variables, [&](const Region &variable) {
            return entry.address < variable.end() && variable.address < entry.address + UndoLog::granule;
          }))
        continue;
      if (entry.address >= around.first + around.second)
        around = allocationAround(entry.address);
      if (regions.empty() || regions.back().end() != entry.address ||
          regions.back().allocation != around.first)
        regions.push_back({"", entry.address, {}, around.first, around.second});
      regions.back().bytes.insert(regions.back().bytes.end(), entry.before.begin(), entry.before.end());
    }
    regions.insert(regions.end(), variables.begin(), variables.end());
    if (kernel_.build(Purpose::Tracer)->reply.readsTextures)
      launch_.textures = texturesAmong(launch_.parameters, stream_);
    watching::writeWhole(kernel_.folder + "/" + std::to_string(secondsNow()) + launchSuffix,
                         encodeMessage(launch_));
    regions.clear();
    return log_.settle(UndoLog::Forget);
  }

  Kernel &kernel_;
  Launch &launch_;
  Handle stream_;
  const std::function<int()> &real_;
  std::size_t ordinal_;
  UndoLog &log_ = logOfThisContext();
  double patience_ = 0;
};

bool hasTime(const Kernel &kernel) {
  // With these a run takes at most twice as long, and ten seconds more.
  constexpr double freeSeconds = 5, shareOfOwn = 0.6;
  const double own = secondsNow() - secondsAtStart - secondsComparing - secondsCompiling();
  return settings().comparesAll || kernel.tally->launches == 0 ||
         secondsComparing < freeSeconds + shareOfOwn * own;
}

} // namespace

bool wouldCompare(Kernel &kernel) {
  if (!settings().kernel.empty())
    return kernel.request.kernel == settings().kernel && kernel.tally->launches <= settings().ordinal;
  return !kernel.isGivenUp && hasTime(kernel) && kernel.build(Purpose::Reference) != nullptr;
}

void passOver(Kernel &kernel) {
  ++launchesSoFar;
  ++kernel.tally->launches;
  kernel.tally->skipped += kernel.isGivenUp ? 0 : 1;
}

int shadow(Kernel &kernel, Launch &launch, Handle stream, const std::function<int()> &real) {
  // What the stream is waiting for may be another thread's to launch.
  const bool isSound = driverDoes("cuStreamSynchronize", stream);
  const std::scoped_lock lock(theLock());
  if (!isSound)
    kernel.giveUp("the GPU had faulted before it");
  if (kernel.isGivenUp || (!settings().kernel.empty() && kernel.tally->launches != settings().ordinal)) {
    passOver(kernel);
    return real();
  }
  const double start = secondsNow() - secondsCompiling();
  const int status = Comparison(kernel, launch, stream, real).make();
  secondsComparing += secondsNow() - secondsCompiling() - start;
  return status;
}

bool releaseLog() { return logOfThisContext().release(); }

void forgetContexts() { logs.clear(); }

} // namespace cushrink::shadowing
