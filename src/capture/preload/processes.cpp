// Hands each compiler over to cushrink's supervisor, and keeps the library loaded where a build clears the
// environment.

#include "hooks.h"

#include <alloca.h>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <dlfcn.h>
#include <fnmatch.h>
#include <initializer_list>
#include <spawn.h>
#include <unistd.h>

// NOLINTBEGIN(modernize-avoid-c-arrays,readability-inconsistent-declaration-parameter-name)
namespace preload {
namespace {

constexpr char sessionName[] = "CUSHRINK_CAPTURE=";
constexpr char preloadName[] = "LD_PRELOAD=";
char sessionSetting[sizeof sessionName + PATH_MAX];
const char *ownPath;

using Execute = int (*)(const char *, char *const *, char *const *);
using Spawn = int (*)(pid_t *, const char *, const posix_spawn_file_actions_t *, const posix_spawnattr_t *,
                      char *const *, char *const *);
// Found in advance, since dlsym is not safe after vfork.
Execute realExecve, realExecvpe;
Spawn realSpawn, realSpawnp;

void findRealFunctions() {
  if (realExecve != nullptr)
    return;
  realExecvpe = reinterpret_cast<Execute>(next("execvpe"));
  realSpawn = reinterpret_cast<Spawn>(next("posix_spawn"));
  realSpawnp = reinterpret_cast<Spawn>(next("posix_spawnp"));
  realExecve = reinterpret_cast<Execute>(next("execve"));
}

bool startsWith(const char *text, const char *start) {
  return std::strncmp(text, start, std::strlen(start)) == 0;
}

/// Calls `start` with the environment, and in it whichever of our two variables it lacks.
template <class Start> int withOurVariables(char *const *given, Start start) {
  findRealFunctions();
  if (session() == nullptr)
    return start(given);
  std::size_t count = 0;
  while (given != nullptr && given[count] != nullptr)
    ++count;
  auto **changed = static_cast<char **>(alloca((count + 3) * sizeof(char *)));
  const char *preloaded = "";
  bool hasSession = false;
  std::size_t kept = 0;
  for (std::size_t at = 0; at < count; ++at) {
    hasSession = hasSession || startsWith(given[at], sessionName);
    if (startsWith(given[at], preloadName))
      preloaded = given[at] + std::strlen(preloadName);
    else
      changed[kept++] = given[at];
  }
  char *preload =
      static_cast<char *>(alloca(sizeof preloadName + std::strlen(preloaded) + 1 + std::strlen(ownPath)));
  char *end = stpcpy(stpcpy(preload, preloadName), preloaded);
  if (std::strstr(preloaded, ownPath) == nullptr)
    stpcpy(stpcpy(end, *preloaded != '\0' ? ":" : ""), ownPath);
  changed[kept++] = preload;
  if (!hasSession)
    changed[kept++] = sessionSetting;
  changed[kept] = nullptr;
  return start(changed);
}

bool namesCuda(char **arguments) {
  for (; *arguments != nullptr; ++arguments)
    for (const char *pattern : {"*.cu", "cuda", "-xcuda", "--cuda-*", "--offload-arch=sm*"})
      if (fnmatch(pattern, *arguments, 0) == 0)
        return true;
  return false;
}

bool isCompiler(const char *name, char **arguments) {
  for (const char *pattern : {"nvcc", "ptxas", "ptxas-*"})
    if (fnmatch(pattern, name, 0) == 0)
      return true;
  return (fnmatch("clang", name, 0) == 0 || fnmatch("clang[-+][0-9+]*", name, 0) == 0) &&
         namesCuda(arguments);
}

// glibc passes main's arguments to a constructor too.
__attribute__((constructor)) void start(int count, char **arguments) {
  findRealFunctions();
  const char *folder = std::getenv("CUSHRINK_CAPTURE");
  Dl_info self = {};
  if (folder == nullptr || *folder == '\0' || std::strlen(folder) >= PATH_MAX / 2 ||
      dladdr(sessionSetting, &self) == 0)
    return;
  ownPath = self.dli_fname;
  stpcpy(stpcpy(sessionSetting, sessionName), folder);
  char program[PATH_MAX] = {};
  if (readlink("/proc/self/exe", program, sizeof program - 1) <= 0 ||
      !isCompiler(std::strrchr(program, '/') + 1, arguments))
    return;
  char supervisor[PATH_MAX];
  stpcpy(stpcpy(supervisor, folder), "/cushrink");
  auto **words = static_cast<const char **>(alloca((count + 5) * sizeof(char *)));
  words[0] = supervisor;
  words[1] = "--supervise";
  words[2] = session();
  words[3] = program;
  std::memcpy(static_cast<void *>(words + 4), static_cast<void *>(arguments), (count + 1) * sizeof(char *));
  // Set but empty, it turns the library off in the compiler and all that it starts.
  setenv("CUSHRINK_CAPTURE", "", 1);
  realExecve(supervisor, const_cast<char **>(words), environ);
}

} // namespace

const char *session() { return ownPath != nullptr ? sessionSetting + std::strlen(sessionName) : nullptr; }

} // namespace preload

using namespace preload;

#pragma GCC visibility push(default)
extern "C" {

int execve(const char *path, char *const *words, char *const *variables) noexcept {
  return withOurVariables(variables, [&](char *const *all) { return realExecve(path, words, all); });
}

int execvpe(const char *name, char *const *words, char *const *variables) noexcept {
  return withOurVariables(variables, [&](char *const *all) { return realExecvpe(name, words, all); });
}

int execv(const char *path, char *const *words) noexcept { return execve(path, words, environ); }

int execvp(const char *name, char *const *words) noexcept { return execvpe(name, words, environ); }

int posix_spawn(pid_t *child, const char *path, const posix_spawn_file_actions_t *actions,
                const posix_spawnattr_t *attributes, char *const *words, char *const *variables) {
  return withOurVariables(
      variables, [&](char *const *all) { return realSpawn(child, path, actions, attributes, words, all); });
}

int posix_spawnp(pid_t *child, const char *name, const posix_spawn_file_actions_t *actions,
                 const posix_spawnattr_t *attributes, char *const *words, char *const *variables) {
  return withOurVariables(
      variables, [&](char *const *all) { return realSpawnp(child, name, actions, attributes, words, all); });
}
}
#pragma GCC visibility pop
// NOLINTEND(modernize-avoid-c-arrays,readability-inconsistent-declaration-parameter-name)
