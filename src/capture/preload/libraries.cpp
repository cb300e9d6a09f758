// Notes what a program tells NVRTC, libNVVM and nvJitLink, before each call is made. A program that is linked
// with one of them finds the functions here first; one that opens it is given them by `dlsym`.
//
// Each program or link has a journal in the session's `calls/`: entries of a tag, a size and that many bytes.
// While a call that compiles is running, `running/` has a link to its journal.

#include "hooks.h"

#include <atomic>
#include <cerrno>
#include <climits>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <dlfcn.h>
#include <fcntl.h>
#include <initializer_list>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

// NOLINTBEGIN(modernize-avoid-c-arrays,performance-no-int-to-ptr,bugprone-macro-parentheses)
namespace preload {
namespace {

/// None of the functions has more than six parameters, and each is an integer or a pointer.
using Word = std::uintptr_t;
using Function = int (*)(Word, Word, Word, Word, Word, Word);
using Lookup = void *(*)(void *, const char *) noexcept;

Lookup realLookup() {
  static Lookup real;
  for (const char *version : {"GLIBC_2.34", "GLIBC_2.17", "GLIBC_2.2.5"})
    real = real != nullptr ? real : reinterpret_cast<Lookup>(dlvsym(RTLD_NEXT, "dlsym", version));
  return real;
}

std::atomic<unsigned> callsSoFar;

class Journal {
public:
  explicit Journal(Word handle) {
    std::snprintf(path_, sizeof path_, "%s/calls/%d-%zx", session(), getpid(), handle);
  }

  void begin(Function real) const {
    unlink(path_);
    Dl_info library = {};
    dladdr(reinterpret_cast<void *>(real), &library);
    char path[PATH_MAX];
    add("library", library.dli_fname != nullptr ? realpath(library.dli_fname, path) : nullptr);
  }

  void add(const char *tag, const void *bytes, std::size_t size) const {
    if (FILE *file = std::fopen(path_, "ae")) {
      std::fprintf(file, "%s %zu\n", tag, bytes != nullptr ? size : 0);
      std::fwrite(bytes, 1, bytes != nullptr ? size : 0, file);
      std::fclose(file);
    }
  }
  void add(const char *tag, const char *text) const {
    add(tag, text, text != nullptr ? std::strlen(text) : 0);
  }
  void add(const char *tag, Word text) const { add(tag, reinterpret_cast<const char *>(text)); }

  void addEach(const char *tag, Word count, Word list) const {
    for (int at = 0; list != 0 && at < static_cast<int>(count); ++at)
      add(tag, reinterpret_cast<const Word *>(list)[at]);
  }

  void addOptions(Word count, Word list) const {
    add("options", "");
    addEach("option", count, list);
  }

  /// Links the journal into one of the session's folders, under the name that `link` is given.
  void keepIn(const char *folder, char (&link)[PATH_MAX]) const {
    std::snprintf(link, sizeof link, "%s/%s/%d-%u", session(), folder, getpid(), callsSoFar++);
    [[maybe_unused]] const int failure = ::link(path_, link);
  }

  void remove() const { unlink(path_); }

  /// Makes a call that the process may not survive. If it returns an error, cushrink looks at it before the
  /// client can remove any file.
  template <class Call> int risk(const char *name, Call call) const {
    char text[PATH_MAX];
    add("folder", getcwd(text, sizeof text));
    add("call", name);
    std::snprintf(text, sizeof text, "%s/compiled", session());
    close(open(text, O_WRONLY | O_CREAT | O_CLOEXEC, 0600));
    keepIn("running", text);
    const int status = call();
    unlink(text);
    std::snprintf(text, sizeof text, "%s/cushrink", session());
    const char *words[] = {text, "--examine-call", session(), path_, nullptr};
    if (pid_t child = 0;
        status != 0 && posix_spawn(&child, text, nullptr, nullptr, const_cast<char **>(words), environ) == 0)
      while (waitpid(child, nullptr, 0) < 0 && errno == EINTR) {
      }
    return status;
  }

private:
  char path_[PATH_MAX];
};

Word pointee(Word pointer) { return pointer != 0 ? *reinterpret_cast<const Word *>(pointer) : 0; }

void noteLtoIr(Function real, Word program, Word bytes) {
  Dl_info library = {};
  dladdr(reinterpret_cast<void *>(real), &library);
  void *handle = dlopen(library.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
  if (handle == nullptr)
    return;
  std::size_t size = 0;
  reinterpret_cast<int (*)(Word, std::size_t *)>(realLookup()(handle, "nvrtcGetLTOIRSize"))(program, &size);
  dlclose(handle);
  char link[PATH_MAX];
  Journal(program).add("ltoir", reinterpret_cast<const void *>(bytes), size);
  Journal(program).keepIn("made", link);
}

/// The parameters are those of each library's header.
int watch(const char *name, Function real, Word a, Word b, Word c, Word d, Word e, Word f) {
  const auto call = [&] { return real(a, b, c, d, e, f); };
  const auto is = [&](const char *part) { return std::strstr(name, part) != nullptr; };
  if (session() == nullptr)
    return call();
  if (is("Destroy")) {
    Journal(pointee(a)).remove();
    return call();
  }
  if (is("Create")) {
    const int status = call();
    const Journal journal(pointee(a));
    journal.begin(real);
    if (is("nvJitLink"))
      journal.addOptions(b, c);
    if (is("nvrtc")) {
      journal.add("source", b);
      journal.add("name", c);
      journal.addEach("header", d, e);
      journal.addEach("header-name", d, f);
    }
    return status;
  }
  const Journal journal(a);
  if (is("GetLTOIR")) {
    const int status = call();
    if (status == 0)
      noteLtoIr(real, a, b);
    return status;
  }
  if (is("NameExpression")) {
    journal.add("name-expression", b);
    return call();
  }
  if (is("AddModule")) {
    journal.add("name", d);
    journal.add(is("Lazy") ? "lazy-module" : "module", reinterpret_cast<const void *>(b), c);
  } else if (is("nvJitLinkAdd")) {
    char type[16];
    std::snprintf(type, sizeof type, "%d", static_cast<int>(b));
    journal.add("type", type);
    journal.add("name", is("AddFile") ? c : e);
    if (is("AddFile"))
      journal.add("input-file", c);
    else
      journal.add("input", reinterpret_cast<const void *>(c), d);
  } else if (!is("nvJitLink")) {
    journal.addOptions(b, c);
  }
  return journal.risk(name, call);
}

/// The library's own function for a caller that is linked with it. A module that was opened privately has
/// its libraries to itself, out of RTLD_NEXT's sight.
Function linkedFunction(const char *name, void *caller) {
  void *found = realLookup()(RTLD_NEXT, name);
  if (Dl_info module = {}; found == nullptr && dladdr(caller, &module) != 0) {
    if (void *handle = dlopen(module.dli_fname, RTLD_LAZY | RTLD_NOLOAD)) {
      found = realLookup()(handle, name);
      dlclose(handle);
    }
  }
  // A tail call hides the caller; then it is whichever release is loaded.
  for (const char *library : {"libnvrtc.so.13", "libnvrtc.so.12", "libnvrtc.so.11.2", "libnvvm.so.4",
                              "libnvJitLink.so.13", "libnvJitLink.so.12"})
    if (void *handle = found == nullptr ? dlopen(library, RTLD_LAZY | RTLD_NOLOAD) : nullptr)
      found = realLookup()(handle, name);
  return reinterpret_cast<Function>(found);
}

struct Hook {
  const char *name;
  Function exported;
  /// What `dlsym` hands out, and the function that it calls.
  Function opened;
  std::atomic<Function> *real;
};

} // namespace

void *next(const char *name) { return realLookup()(RTLD_NEXT, name); }

} // namespace preload

using namespace preload;

// nvJitLink.h gives each function another name in each minor release.
// clang-format off
#define MINORS(X, name, major) \
  X(name##major##_0) X(name##major##_1) X(name##major##_2) X(name##major##_3) X(name##major##_4) \
  X(name##major##_5) X(name##major##_6) X(name##major##_7) X(name##major##_8) X(name##major##_9)
#define RELEASES(X, name) X(name) MINORS(X, __##name, _12) MINORS(X, __##name, _13)
#define FUNCTIONS(X) \
  X(nvrtcCreateProgram) X(nvrtcAddNameExpression) X(nvrtcCompileProgram) X(nvrtcGetLTOIR) X(nvrtcDestroyProgram) \
  X(nvvmCreateProgram) X(nvvmAddModuleToProgram) X(nvvmLazyAddModuleToProgram) X(nvvmVerifyProgram) \
  X(nvvmCompileProgram) X(nvvmDestroyProgram) \
  RELEASES(X, nvJitLinkCreate) RELEASES(X, nvJitLinkAddData) RELEASES(X, nvJitLinkAddFile) \
  RELEASES(X, nvJitLinkComplete) RELEASES(X, nvJitLinkDestroy)
// clang-format on

#define DEFINE(name)                                                                                         \
  static std::atomic<Function> real_##name;                                                                  \
  static int opened_##name(Word a, Word b, Word c, Word d, Word e, Word f) {                                 \
    return watch(#name, real_##name, a, b, c, d, e, f);                                                      \
  }                                                                                                          \
  extern "C" __attribute__((visibility("protected"))) int name(Word a, Word b, Word c, Word d, Word e,       \
                                                               Word f) {                                     \
    return watch(#name, linkedFunction(#name, __builtin_return_address(0)), a, b, c, d, e, f);               \
  }
FUNCTIONS(DEFINE)

#define LIST(name) {#name, name, opened_##name, &real_##name},
static constexpr Hook hooks[] = {FUNCTIONS(LIST)};

static __attribute__((noinline)) const Hook *hookFor(const char *name) {
  if (std::strncmp(name + std::strspn(name, "_"), "nv", 2) != 0)
    return nullptr;
  for (const Hook &hook : hooks)
    if (std::strcmp(hook.name, name) == 0)
      return &hook;
  return nullptr;
}

static __attribute__((noinline)) void *lookUpHooked(const Hook &hook, void *handle) {
  auto found = reinterpret_cast<Function>(realLookup()(handle, hook.name));
  // Without this library the program would have found the real one, or none.
  if (found == hook.exported)
    found = reinterpret_cast<Function>(next(hook.name));
  // A second release of the library in one process goes unwatched.
  Function first = nullptr;
  const bool watched =
      found != nullptr && (hook.real->compare_exchange_strong(first, found) || first == found);
  return reinterpret_cast<void *>(watched ? hook.opened : found);
}

// The real one answers RTLD_NEXT by who has called it, so it must be reached by a tail call.
extern "C" __attribute__((visibility("default"))) void *dlsym(void *handle, const char *name) noexcept {
  if (const Hook *hook = hookFor(name))
    return lookUpHooked(*hook, handle);
  return realLookup()(handle, name);
}
// NOLINTEND(modernize-avoid-c-arrays,performance-no-int-to-ptr,bugprone-macro-parentheses)
