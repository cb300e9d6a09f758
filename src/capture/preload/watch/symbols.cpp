// Gives the functions of the compiler libraries and of the driver to the session's observers. A program that
// is linked with one finds the functions here first; one that opens it gets them from `dlsym`.

#include "watch.h"

#include <atomic>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <dlfcn.h>
#include <initializer_list>
#include <link.h>
#include <unistd.h>

// NOLINTBEGIN(modernize-avoid-c-arrays,bugprone-macro-parentheses)
namespace cushrink::watching {
namespace {

using Lookup = void *(*)(void *, const char *) noexcept;
using Observe = void *(*)(const char *name, void *real);

Lookup realLookup() {
  static Lookup real;
  for (const char *version : {"GLIBC_2.34", "GLIBC_2.17", "GLIBC_2.2.5"})
    real = real != nullptr ? real : reinterpret_cast<Lookup>(dlvsym(RTLD_NEXT, "dlsym", version));
  return real;
}

// A sanitizer calls `dlsym` before its own `strcmp` can work, so these two call nothing.
bool isDrivers(const char *name) {
  return name[0] == 'c' && name[1] == 'u' && name[2] >= 'A' && name[2] <= 'Z';
}
bool isCompilers(const char *name) {
  name += name[0] == '_' && name[1] == '_' ? 2 : 0;
  return name[0] == 'n' && name[1] == 'v' && (name[2] == 'r' || name[2] == 'v' || name[2] == 'J');
}

bool isTritons(const char *name) {
  return name[0] == 'P' && name[1] == 'y' && std::strcmp(name, tritonStart) == 0;
}

bool isOurs(void *function) {
  Dl_info theirs = {};
  Dl_info ours = {};
  return dladdr(function, &theirs) != 0 && dladdr(reinterpret_cast<void *>(isOurs), &ours) != 0 &&
         theirs.dli_fbase == ours.dli_fbase;
}

/// What to call in place of `real`.
void *observed(const char *name, void *real) {
  static std::atomic<Observe> observers[2];
  std::atomic<Observe> &observer = observers[isDrivers(name) ? 1 : 0];
  if (real == nullptr || session() == nullptr)
    return real;
  if (char path[PATH_MAX]; observer == nullptr) {
    inSession(isDrivers(name) ? driverObserver : compilersObserver, path);
    void *library = access(path, F_OK) == 0 ? dlopen(path, RTLD_NOW) : nullptr;
    observer = library != nullptr ? reinterpret_cast<Observe>(realLookup()(library, observeFunction))
                                  : [](const char *, void *function) { return function; };
  }
  return observer.load()(name, real);
}

void *lookUpIn(const char *module, const char *name) {
  void *handle = dlopen(module, RTLD_LAZY | RTLD_NOLOAD);
  void *found = handle != nullptr ? realLookup()(handle, name) : nullptr;
  if (handle != nullptr)
    dlclose(handle);
  return found != nullptr && !isOurs(found) ? found : nullptr;
}

/// The function that `caller` would be bound to without this library. A module that was opened privately has
/// its libraries to itself, out of RTLD_NEXT's sight.
void *boundFunction(const char *name, void *caller) {
  void *found = next(name);
  if (Dl_info module = {}; found == nullptr && dladdr(caller, &module) != 0)
    found = lookUpIn(module.dli_fname, name);
  return found;
}

/// A tail call hides the caller; then it is whichever library has the function.
void *anyFunction(const char *name) {
  void *found = nullptr;
  for (const link_map *module = _r_debug.r_map; module != nullptr && found == nullptr;
       module = module->l_next)
    found = lookUpIn(module->l_name, name);
  return found;
}

__attribute__((noinline)) void *lookUpObserved(void *handle, const char *name, void *caller) {
  void *found = realLookup()(handle, name);
  if (found != nullptr ? isOurs(found) : handle == RTLD_DEFAULT)
    found = boundFunction(name, caller);
  void *const wrapped = observed(name, found);
  // `dlerror` must tell of this look-up, and not of ours.
  if (found != nullptr)
    dlerror();
  else
    realLookup()(RTLD_NEXT, name);
  return wrapped;
}

/// None of the functions has more parameters, and each is an integer or a pointer.
using Word = std::uintptr_t;
#define PARAMETERS Word a, Word b, Word c, Word d, Word e, Word f, Word g, Word h, Word i, Word j, Word k
using Function = int (*)(PARAMETERS);

/// A process has one driver, but may have several releases of a compiler.
__attribute__((noinline)) Function forwarded(const char *name, void *caller, std::atomic<void *> &known) {
  void *function = known;
  if (function == nullptr) {
    void *real = boundFunction(name, caller);
    function = observed(name, real != nullptr ? real : anyFunction(name));
    known = isDrivers(name) ? function : nullptr;
  }
  return reinterpret_cast<Function>(function);
}

int noteIfLarge(dl_phdr_info *module, std::size_t /*size*/, void *passed) {
  // libNVVM, the smallest of the compilers, has more than this.
  constexpr std::size_t leastBytes = 16 << 20;
  static int noted;
  if (++*static_cast<int *>(passed) <= noted)
    return 0;
  ++noted;
  std::size_t bytes = 0;
  for (int index = 0; index < module->dlpi_phnum; ++index)
    bytes += module->dlpi_phdr[index].p_type == PT_LOAD ? module->dlpi_phdr[index].p_filesz : 0;
  char file[PATH_MAX];
  char link[PATH_MAX];
  if (bytes < leastBytes ||
      realpath(*module->dlpi_name != '\0' ? module->dlpi_name : "/proc/self/exe", file) == nullptr)
    return 0;
  inSession(modules, link);
  [[maybe_unused]] const int failure = symlink(file, std::strncat(link, std::strrchr(file, '/'), NAME_MAX));
  return 0;
}

} // namespace

void *next(const char *name) { return realLookup()(RTLD_NEXT, name); }

__attribute__((noinline)) void noteLargeModules() {
  int passed = 0;
  dl_iterate_phdr(noteIfLarge, &passed);
}

} // namespace cushrink::watching

using namespace cushrink::watching;

#define FORWARD(name)                                                                                        \
  extern "C" __attribute__((visibility("protected"))) int name(PARAMETERS) {                                 \
    static std::atomic<void *> known;                                                                        \
    return forwarded(#name, __builtin_return_address(0), known)(a, b, c, d, e, f, g, h, i, j, k);            \
  }

// nvJitLink.h gives each function another name in each minor release.
// clang-format off
#define MINORS(name, major) \
  FORWARD(name##major##_0) FORWARD(name##major##_1) FORWARD(name##major##_2) FORWARD(name##major##_3) \
  FORWARD(name##major##_4) FORWARD(name##major##_5) FORWARD(name##major##_6) FORWARD(name##major##_7) \
  FORWARD(name##major##_8) FORWARD(name##major##_9)
#define RELEASES(name) FORWARD(name) MINORS(__##name, _12) MINORS(__##name, _13)

FORWARD(nvrtcCreateProgram) FORWARD(nvrtcAddNameExpression) FORWARD(nvrtcCompileProgram) FORWARD(nvrtcGetLTOIR)
FORWARD(nvrtcDestroyProgram)
FORWARD(nvvmCreateProgram) FORWARD(nvvmAddModuleToProgram) FORWARD(nvvmLazyAddModuleToProgram)
FORWARD(nvvmVerifyProgram) FORWARD(nvvmCompileProgram) FORWARD(nvvmDestroyProgram)
RELEASES(nvJitLinkCreate) RELEASES(nvJitLinkAddData) RELEASES(nvJitLinkAddFile) RELEASES(nvJitLinkComplete)
RELEASES(nvJitLinkDestroy)

#define STREAMS(name) FORWARD(name) FORWARD(name##_ptsz)
STREAMS(cuLaunchKernel) STREAMS(cuLaunchKernelEx) STREAMS(cuLaunchCooperativeKernel) STREAMS(cuGraphLaunch)
FORWARD(cuGetProcAddress) FORWARD(cuGetProcAddress_v2) FORWARD(cuMemAlloc_v2) FORWARD(cuMemCreate) FORWARD(cuLinkAddData_v2)
FORWARD(cuModuleLoad) FORWARD(cuModuleLoadData) FORWARD(cuModuleLoadDataEx) FORWARD(cuModuleLoadFatBinary) FORWARD(cuModuleUnload)
FORWARD(cuLibraryLoadData) FORWARD(cuLibraryLoadFromFile) FORWARD(cuLibraryGetModule) FORWARD(cuLibraryUnload) FORWARD(cuKernelGetFunction)
FORWARD(cuGraphInstantiate_v2) FORWARD(cuGraphInstantiateWithFlags) STREAMS(cuGraphInstantiateWithParams) FORWARD(cuGraphExecUpdate_v2)
FORWARD(cuGraphExecKernelNodeSetParams_v2) FORWARD(cuGraphExecMemcpyNodeSetParams) FORWARD(cuGraphExecMemsetNodeSetParams)
FORWARD(cuGraphExecHostNodeSetParams) FORWARD(cuGraphExecChildGraphNodeSetParams) FORWARD(cuGraphExecNodeSetParams) FORWARD(cuGraphNodeSetEnabled)
FORWARD(cuDevicePrimaryCtxReset_v2) FORWARD(cuCtxDestroy_v2)

// The real one answers RTLD_NEXT by who has called it, so it must be reached by a tail call.
extern "C" __attribute__((visibility("default"))) void *dlsym(void *handle, const char *name) noexcept {
  // clang-format on
  if (static std::atomic<void *> last; handle != RTLD_NEXT && handle != RTLD_DEFAULT &&
                                       session() != nullptr && last.exchange(handle) != handle)
    noteLargeModules();
  if (handle != RTLD_NEXT && (isCompilers(name) || isDrivers(name) || isTritons(name)))
    return lookUpObserved(handle, name, __builtin_return_address(0));
  return realLookup()(handle, name);
}
// NOLINTEND(modernize-avoid-c-arrays,bugprone-macro-parentheses)
