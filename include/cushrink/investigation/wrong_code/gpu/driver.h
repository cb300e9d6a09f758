#pragma once

#include "cushrink/investigation/wrong_code/gpu/launch.h"

#include <chrono>
#include <dlfcn.h>

/// The CUDA driver, which is opened at run time so that cushrink needs none to start. The numbers and the
/// layouts are those of cuda.h.
namespace cushrink {

using Handle = void *;

/// Calls a function of the driver by its exported name; 0 is success. The arguments must have the
/// function's own types.
template <class... Values> int callDriver(const char *name, Values... arguments) {
  constexpr int notFound = 500;
  static void *const library = dlopen("libcuda.so.1", RTLD_NOW);
  void *function = library != nullptr ? dlsym(library, name) : nullptr;
  return function != nullptr ? reinterpret_cast<int (*)(Values...)>(function)(arguments...) : notFound;
}

template <class... Values> bool driverDoes(const char *name, Values... arguments) {
  return callDriver(name, arguments...) == 0;
}

struct LaunchAttribute {
  enum Id : int { Cooperative = 2, Cluster = 4 }; // NOLINT(performance-enum-size)
  int id = 0;
  alignas(8) std::array<unsigned, 16> value = {};
};

struct LaunchConfiguration {
  Shape grid;
  Shape block;
  unsigned sharedBytes;
  Handle stream;
  const LaunchAttribute *attributes;
  unsigned attributeCount;
};

/// `code` is a cubin, a fatbin or PTX. Null if the driver refuses it.
inline Handle loadModule(const std::string &code, bool optimises, unsigned mostRegisters = 0) {
  constexpr int registersOption = 0, levelOption = 7;
  std::array options = {levelOption, registersOption};
  std::array<std::uintptr_t, 2> values = {0, mostRegisters};
  Handle module = nullptr;
  return driverDoes("cuModuleLoadDataEx", &module, code.c_str(),
                    optimises            ? 0U
                    : mostRegisters == 0 ? 1U
                                         : 2U,
                    options.data(), values.data())
             ? module
             : nullptr;
}

/// Starts a kernel with the launch's shape and these parameters.
inline int startKernel(Handle function, const Launch &launch, const Bytes &parameters, Handle stream) {
  std::vector<const void *> pointers;
  pointers.reserve(launch.offsets.size());
  for (const std::size_t offset : launch.offsets)
    pointers.push_back(parameters.data() + offset);
  std::vector<LaunchAttribute> attributes;
  if (launch.cooperative)
    attributes.push_back({LaunchAttribute::Cooperative, {1}});
  if (launch.cluster[0] != 0)
    attributes.push_back(
        {LaunchAttribute::Cluster, {launch.cluster[0], launch.cluster[1], launch.cluster[2]}});
  const LaunchConfiguration configuration{launch.grid,        launch.block,
                                          launch.sharedBytes, stream,
                                          attributes.data(),  static_cast<unsigned>(attributes.size())};
  return callDriver("cuLaunchKernelEx", &configuration, function, pointers.data(), Handle());
}

/// Lets a kernel of ours have what the program had to ask for.
inline void allowLaunch(Handle function, const Launch &launch) {
  constexpr int dynamicSharedBytes = 8, largeClusters = 14;
  if (launch.sharedBytes != 0)
    driverDoes("cuFuncSetAttribute", function, dynamicSharedBytes, launch.sharedBytes);
  if (launch.cluster[0] != 0)
    driverDoes("cuFuncSetAttribute", function, largeClusters, 1);
}

inline double secondsNow() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

inline Fate awaitStream(Handle stream, double seconds) {
  constexpr int notReady = 600;
  const double end = secondsNow() + seconds;
  int status = 0;
  while ((status = callDriver("cuStreamQuery", stream)) == notReady)
    if (secondsNow() > end)
      return Fate::Hangs;
  return status == 0 ? Fate::Ends : Fate::Faults;
}

inline Fate runKernel(Handle function, const Launch &launch, const Bytes &parameters, Handle stream,
                      double seconds) {
  allowLaunch(function, launch);
  return startKernel(function, launch, parameters, stream) == 0 ? awaitStream(stream, seconds)
                                                                : Fate::DoesNotStart;
}

inline bool download(void *to, Address from, std::size_t size, Handle stream) {
  return size == 0 || (driverDoes("cuMemcpyDtoHAsync_v2", to, from, size, stream) &&
                       driverDoes("cuStreamSynchronize", stream));
}

inline bool upload(Address to, const void *from, std::size_t size, Handle stream) {
  return size == 0 || driverDoes("cuMemcpyHtoDAsync_v2", to, from, size, stream);
}

} // namespace cushrink
