#pragma once

#include <cstdint>
#include <dlfcn.h>

/// The CUDA driver, which is opened at run time so that cushrink needs none to start.
namespace cushrink {

using Handle = void *;
using Address = std::uint64_t;

/// How the driver is found. The recorder replaces `dlsym`, and so must name the real one.
using Lookup = void *(*)(void *, const char *);

/// Calls a function of the driver by its exported name; 0 is success. The arguments must have the
/// function's own types.
template <class... Values> int callDriver(Lookup lookup, const char *name, Values... arguments) {
  constexpr int notFound = 500;
  static void *const library = dlopen("libcuda.so.1", RTLD_NOW);
  void *function = library != nullptr ? lookup(library, name) : nullptr;
  return function != nullptr ? reinterpret_cast<int (*)(Values...)>(function)(arguments...) : notFound;
}

} // namespace cushrink
