// Preloaded into the user's program: saves what each launch of the program's own kernels is about to read.
// CUSHRINK_LAUNCHES names a folder with the files `kernels` and `variables`, one symbol a line. Each launch
// goes to a file named by its number there, and what could not be saved to `unsaved`.

#include "cushrink/capture/observer.h"
#include "cushrink/investigation/wrong_code/gpu/driver.h"
#include "cushrink/investigation/wrong_code/gpu/launch.h"

#include <fstream>
#include <map>
#include <mutex>
#include <set>
#include <unordered_set>

namespace cushrink {
namespace {

template <class... Values> bool succeeds(const char *name, Values... arguments) {
  return callDriver(dlsym, name, arguments...) == 0;
}

/// The start of the driver's `CUlaunchConfig`.
struct Configuration {
  std::array<unsigned, 3> grid;
  std::array<unsigned, 3> block;
  unsigned sharedBytes;
  Handle stream;
};

class Recorder {
public:
  /// It is never destroyed, since a program may launch while it exits.
  static Recorder &instance() {
    static auto *const recorder = new Recorder;
    return *recorder;
  }

  void unsaved(const std::string &what) {
    if (const std::scoped_lock lock(mutex_); unsaved_.insert(what).second)
      std::ofstream(folder_ + "/unsaved", std::ios::app) << what << "\n";
  }

  void save(Handle kernel, const Configuration &configuration, void **parameters) {
    const std::scoped_lock lock(mutex_);
    Launch launch{"", launches_++, configuration.grid, configuration.block, configuration.sharedBytes};
    Handle function = nullptr;
    if (!succeeds("cuKernelGetFunction", &function, kernel))
      function = kernel;
    const char *name = nullptr;
    int capturing = 0;
    if (!succeeds("cuFuncGetName", &name, function))
      return unsaved("launches under a driver older than CUDA 12.4");
    if (succeeds("cuStreamIsCapturing", configuration.stream, &capturing) && capturing != 0)
      return unsaved("launches in graphs");
    if (!kernels_.contains(launch.kernel = name))
      return;
    if (spent_[name] > mostRecordedBytes / shareOfOneKernel || total_ > mostRecordedBytes)
      return unsaved("the later launches of a kernel that runs very often");
    Handle context = nullptr;
    succeeds("cuCtxGetCurrent", &context);
    if (context != (context_ = context_ != nullptr ? context_ : context))
      return unsaved("launches on a second GPU");
    std::size_t offset = 0;
    std::size_t size = 0;
    for (std::size_t index = 0;
         parameters != nullptr && succeeds("cuFuncGetParamInfo", function, index, &offset, &size); ++index) {
      launch.offsets.push_back(offset);
      launch.parameters.resize(offset + size);
      std::memcpy(launch.parameters.data() + offset, parameters[index], size);
    }
    if (!succeeds("cuCtxSynchronize") || !addMemory(function, launch))
      return;
    const std::string bytes = encodeMessage(launch);
    spent_[name] += std::max(bytes.size(), leastCost);
    total_ += bytes.size();
    std::ofstream(folder_ + "/" + std::to_string(launch.number) + ".launch")
        .write(reinterpret_cast<const char *>(bytes.data()), static_cast<std::streamsize>(bytes.size()));
  }

private:
  static constexpr std::size_t shareOfOneKernel = 8;
  /// What a small launch counts for, since it too must be replayed.
  static constexpr std::size_t leastCost = 1 << 20;

  std::set<std::string> linesIn(const char *name) const {
    std::set<std::string> lines;
    std::ifstream file(folder_ + name);
    for (std::string line; std::getline(file, line);)
      lines.insert(line);
    return lines;
  }

  /// The variables, and each allocation that can be reached from them or from the parameters.
  bool addMemory(Handle function, Launch &launch) {
    std::size_t total = 0;
    const auto add = [&](const std::string &name, Address address, std::size_t size) {
      if ((total += size) > mostLaunchBytes)
        return;
      Bytes bytes(std::vector<std::uint8_t>(size, 0));
      if (succeeds("cuMemcpy", reinterpret_cast<Address>(bytes.data()), address, size))
        launch.regions.push_back({name, address, std::move(bytes)});
    };
    Handle module = nullptr;
    Address address = 0;
    std::size_t size = 0;
    succeeds("cuFuncGetModule", &module, function);
    for (const std::string &name : variables_)
      if (succeeds("cuModuleGetGlobal_v2", &address, &size, module, name.c_str()))
        add(name, address, size);
    constexpr int rangeStart = 11, rangeSize = 12;
    constexpr Address lowest = Address{1} << 32, highest = Address{1} << 48;
    std::unordered_set<Address> asked;
    for (std::size_t next = 0; next <= launch.regions.size() && total <= mostLaunchBytes; ++next) {
      const Bytes bytes = next == 0 ? launch.parameters : launch.regions[next - 1].bytes;
      for (std::size_t at = 0; at + sizeof(Address) <= bytes.size(); at += sizeof(Address)) {
        const auto word = valueAt<Address>(bytes, at);
        if (word < lowest || word >= highest || !asked.insert(word).second)
          continue;
        if (regionOf(launch.regions, word) != nullptr &&
            regionOf(launch.regions, word + 1) == regionOf(launch.regions, word))
          continue;
        if (succeeds("cuPointerGetAttribute", &address, rangeStart, word) &&
            succeeds("cuPointerGetAttribute", &size, rangeSize, word) &&
            std::ranges::none_of(launch.regions,
                                 [&](const Region &known) { return known.address == address; }))
          add("", address, size);
      }
    }
    if (total > mostLaunchBytes)
      unsaved("launches that reach more than " + std::to_string(mostLaunchBytes >> 20) + " MB");
    return total <= mostLaunchBytes;
  }

  std::string folder_ =
      std::getenv("CUSHRINK_LAUNCHES") != nullptr ? std::getenv("CUSHRINK_LAUNCHES") : "/nonexistent";
  std::set<std::string> kernels_ = linesIn("/kernels");
  std::set<std::string> variables_ = linesIn("/variables");
  std::recursive_mutex mutex_;
  std::set<std::string> unsaved_;
  std::map<std::string, std::size_t> spent_;
  std::size_t total_ = 0;
  std::size_t launches_ = 0;
  Handle context_ = nullptr;
};

/// The driver has each launch function twice: for the legacy default stream, and for one per thread.
template <int Variant> struct Hooks {
  static inline void *realLaunch, *realLaunchEx;

  static int launch(Handle kernel, unsigned gridX, unsigned gridY, unsigned gridZ, unsigned blockX,
                    unsigned blockY, unsigned blockZ, unsigned sharedBytes, Handle stream, void **parameters,
                    void **extra) {
    Recorder::instance().save(kernel, {{gridX, gridY, gridZ}, {blockX, blockY, blockZ}, sharedBytes, stream},
                              parameters);
    return reinterpret_cast<decltype(&launch)>(realLaunch)(kernel, gridX, gridY, gridZ, blockX, blockY,
                                                           blockZ, sharedBytes, stream, parameters, extra);
  }

  static int launchEx(const Configuration *configuration, Handle kernel, void **parameters, void **extra) {
    Recorder::instance().save(kernel, *configuration, parameters);
    return reinterpret_cast<decltype(&launchEx)>(realLaunchEx)(configuration, kernel, parameters, extra);
  }

  static void install(std::string_view name, void *&function) {
    if (name == "cuLaunchKernel")
      realLaunch = std::exchange(function, reinterpret_cast<void *>(launch));
    if (name == "cuLaunchKernelEx")
      realLaunchEx = std::exchange(function, reinterpret_cast<void *>(launchEx));
  }
};

void *realGetAddress;

int getAddress(const char *name, void **function, int version, std::uint64_t flags, void *status) {
  constexpr int firstWithStatus = 12000;
  constexpr std::uint64_t perThreadStream = 2;
  const int result =
      reinterpret_cast<decltype(&getAddress)>(realGetAddress)(name, function, version, flags, status);
  if (result != 0 || *function == nullptr)
    return result;
  if (std::string_view(name) == "cuGetProcAddress" && version >= firstWithStatus)
    *function = reinterpret_cast<void *>(getAddress);
  (flags == perThreadStream ? Hooks<1>::install : Hooks<0>::install)(name, *function);
  return result;
}

void *observeDriver(const char *name, void *real) {
  if (std::string_view(name) != "cuGetProcAddress_v2")
    return real;
  realGetAddress = real;
  return reinterpret_cast<void *>(getAddress);
}

} // namespace
} // namespace cushrink

CUSHRINK_OBSERVER(cushrink::observeDriver)
