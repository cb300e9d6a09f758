#pragma once

/// What a `Session` and the libraries in its processes agree on. Each name is of a file in its folder.
namespace cushrink::watching {

/// Names the session's folder. Set but empty, it turns the watching off.
constexpr const char *sessionVariable = "CUSHRINK_CAPTURE";
/// Without it AddressSanitizer's runtime refuses to start after a preloaded library. Ours has no allocator,
/// which is what that rule is for.
constexpr const char *asanOption = "verify_asan_link_order=0";
/// A link to cushrink, which is there for as long as the session lasts.
constexpr const char *program = "cushrink";
/// Links to the libraries that see the calls of the compiler libraries, and of the driver. Each is loaded at
/// the first such call, and has `void *observe(const char *name, void *real)`, which gives what to call.
constexpr const char *compilersObserver = "compilers";
constexpr const char *driverObserver = "driver";
constexpr const char *observeFunction = "cushrink_observe";
/// A link to cushrink's Python, which a program starts as it looks up this function of Triton's library.
constexpr const char *pythonPackages = "python";
constexpr const char *tritonStart = "PyInit_libtriton";
/// If this folder is there, each compiler leaves the PTX that it assembles in it.
constexpr const char *keptPtx = "ptx";
/// Set for the steps of a compile, if they too are to have a supervisor each.
constexpr const char *stepVariable = "CUSHRINK_STEP";
/// A folder with a link to each large program or library that has been loaded.
constexpr const char *modules = "modules";

} // namespace cushrink::watching
