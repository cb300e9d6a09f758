// Hands each compiler over to cushrink's supervisor, and keeps the library loaded where a build clears the
// environment.

#include "watch.h"

#include <alloca.h>
#include <cstdlib>
#include <cstring>
#include <dlfcn.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <initializer_list>
#include <spawn.h>
#include <unistd.h>

// NOLINTBEGIN(modernize-avoid-c-arrays,readability-inconsistent-declaration-parameter-name)
namespace cushrink::watching {
namespace {

/// The whole setting, in the environment that the program was started with.
const char *sessionSetting;
constexpr char sessionOff[] = "CUSHRINK_CAPTURE=";

/// The rest of the text if it starts so; else null. It calls nothing, since a call would have to be bound.
const char *after(const char *start, const char *text) {
  for (; *start != '\0'; ++start, ++text)
    if (*start != *text)
      return nullptr;
  return text;
}

const char *baseNameOf(const char *path) {
  const char *name = path;
  for (; *path != '\0'; ++path)
    name = *path == '/' ? path + 1 : name;
  return name;
}

bool isCompiler(const char *name, char *const *arguments) {
  const char *rest = after("ptxas", name);
  if (rest != nullptr)
    return *rest == '\0' || *rest == '-';
  for (const char *whole : {"nvcc", "tileiras"})
    if (rest = after(whole, name); rest != nullptr && *rest == '\0')
      return true;
  if (after("clang", name) == nullptr ||
      (name[std::strlen("clang")] != '\0' && fnmatch("clang[-+][0-9+]*", name, 0) != 0))
    return false;
  for (; *arguments != nullptr; ++arguments)
    for (const char *pattern : {"*.cu", "cuda", "-xcuda", "--cuda-*", "--offload-arch=sm*"})
      if (fnmatch(pattern, *arguments, 0) == 0)
        return true;
  return false;
}

/// sccache has a server run the compiler's steps, out of sight, so its client is supervised in their place.
bool isCacheOfCompiler(const char *program, char *const *words) {
  const char *rest = after("sccache", baseNameOf(program));
  return rest != nullptr && *rest == '\0' && words != nullptr && words[0] != nullptr &&
         (isCompiler(baseNameOf(words[0]), words) ||
          (words[1] != nullptr && isCompiler(baseNameOf(words[1]), words)));
}

const char *ownPath() {
  Dl_info self = {};
  return dladdr(static_cast<const void *>(&sessionSetting), &self) != 0 ? self.dli_fname : "";
}

std::size_t countOf(char *const *list) {
  std::size_t count = 0;
  while (list != nullptr && list[count] != nullptr)
    ++count;
  return count;
}

const char *valueIn(char *const *variables, const char *start) {
  for (; variables != nullptr && *variables != nullptr; ++variables)
    if (const char *value = after(start, *variables))
      return value;
  return nullptr;
}

/// Calls `start` with the environment changed so that the program is `watched`, or is rid of us.
template <class Start> int withVariables(char *const *given, bool watched, Start start) {
  const char *own = ownPath();
  const char *preloaded = valueIn(given, "LD_PRELOAD=");
  const char *options = valueIn(given, "ASAN_OPTIONS=");
  preloaded = preloaded != nullptr ? preloaded : "";
  options = options != nullptr ? options : "";
  auto **changed = static_cast<const char **>(alloca((countOf(given) + 4) * sizeof(char *)));
  std::size_t kept = 0;
  for (; given != nullptr && *given != nullptr; ++given)
    if (after("LD_PRELOAD=", *given) == nullptr && after(sessionOff, *given) == nullptr &&
        (!watched || after("ASAN_OPTIONS=", *given) == nullptr))
      changed[kept++] = *given;
  changed[kept++] = watched ? sessionSetting : sessionOff;

  char *preload =
      static_cast<char *>(alloca(std::strlen(preloaded) + std::strlen(own) + sizeof "LD_PRELOAD=:"));
  char *const list = stpcpy(preload, "LD_PRELOAD=");
  char *end = stpcpy(list, preloaded);
  if (char *ours = std::strstr(list, own); ours == nullptr && watched) {
    stpcpy(stpcpy(end, end != list ? ":" : ""), own);
  } else if (ours != nullptr && !watched) {
    const char *rest = ours + std::strlen(own);
    std::memmove(ours - (ours != list ? 1 : 0), rest, std::strlen(rest) + 1);
  }
  if (*list != '\0')
    changed[kept++] = preload;

  char *sanitizer =
      static_cast<char *>(alloca(std::strlen(options) + std::strlen(asanOption) + sizeof "ASAN_OPTIONS=:"));
  end = stpcpy(sanitizer, "ASAN_OPTIONS=");
  if (after(asanOption, options) == nullptr)
    end = stpcpy(stpcpy(end, asanOption), *options != '\0' ? ":" : "");
  stpcpy(end, options);
  if (watched)
    changed[kept++] = sanitizer;
  changed[kept] = nullptr;
  return start(const_cast<char *const *>(changed));
}

/// `start` takes a program, its words and its environment.
template <class Start>
int supervised(const char *compiler, char *const *words, char *const *variables, Start start) {
  char supervisor[PATH_MAX];
  const std::size_t count = countOf(words);
  auto **all = static_cast<const char **>(alloca((count + 5) * sizeof(char *)));
  all[0] = inSession(program, supervisor);
  all[1] = "--supervise";
  all[2] = session();
  all[3] = compiler;
  std::memcpy(static_cast<void *>(all + 4), static_cast<const void *>(words), (count + 1) * sizeof(char *));
  return withVariables(variables, /*watched=*/false, [&](char *const *changed) {
    return start(supervisor, const_cast<char *const *>(all), changed);
  });
}

template <class Start>
int watched(const char *path, char *const *words, char *const *variables, Start start) {
  const char *wanted = valueIn(variables, sessionOff);
  // A server may be told by a client of another session, or of none, what to run.
  if (session() == nullptr || (wanted != nullptr && std::strcmp(wanted, session()) != 0))
    return start(path, words, variables);
  char link[PATH_MAX];
  const bool lasts = faccessat(AT_FDCWD, inSession(program, link), F_OK, 0) == 0;
  if (lasts && isCacheOfCompiler(path, words))
    return supervised(path, words, variables, start);
  return withVariables(variables, lasts, [&](char *const *changed) { return start(path, words, changed); });
}

template <class Function> Function real(Function /*ours*/, const char *name) {
  return reinterpret_cast<Function>(next(name));
}

// glibc passes main's arguments to a constructor too.
__attribute__((constructor)) void start(int /*count*/, char **words, char **variables) {
  const char *folder = valueIn(variables, sessionOff);
  if (folder == nullptr || *folder == '\0')
    return;
  // A program may write over its environment, to set its title.
  static char setting[PATH_MAX / 2];
  const char *given = folder - (sizeof sessionOff - 1);
  for (std::size_t at = 0; at + 1 < sizeof setting && given[at] != '\0'; ++at)
    setting[at] = given[at];
  sessionSetting = setting;
  char file[PATH_MAX];
  const ssize_t size = readlink("/proc/self/exe", file, sizeof file - 1);
  file[size > 0 ? size : 0] = '\0';
  const char *name = baseNameOf(file);
  if (valueIn(variables, stepVariable) != nullptr
          ? after("cicc", name) != nullptr || after("ptxas", name) != nullptr
          : isCompiler(name, words) || isCacheOfCompiler(file, words))
    supervised(file, words, variables, real(execve, "execve"));
  noteLargeModules();
}

} // namespace

const char *session() { return sessionSetting != nullptr ? sessionSetting + sizeof sessionOff - 1 : nullptr; }

const char *inSession(const char *name, char (&path)[PATH_MAX]) {
  stpcpy(stpcpy(stpcpy(path, session()), "/"), name);
  return path;
}

} // namespace cushrink::watching

using namespace cushrink::watching;

#pragma GCC visibility push(default)
extern "C" {

int execve(const char *path, char *const *words, char *const *variables) noexcept {
  return watched(path, words, variables, real(execve, "execve"));
}

int execvpe(const char *name, char *const *words, char *const *variables) noexcept {
  return watched(name, words, variables, real(execvpe, "execvpe"));
}

int execv(const char *path, char *const *words) noexcept { return execve(path, words, environ); }

int execvp(const char *name, char *const *words) noexcept { return execvpe(name, words, environ); }

int posix_spawn(pid_t *child, const char *path, const posix_spawn_file_actions_t *actions,
                const posix_spawnattr_t *attributes, char *const *words, char *const *variables) {
  return watched(path, words, variables, [&](const char *file, char *const *all, char *const *changed) {
    return real(posix_spawn, "posix_spawn")(child, file, actions, attributes, all, changed);
  });
}

int posix_spawnp(pid_t *child, const char *name, const posix_spawn_file_actions_t *actions,
                 const posix_spawnattr_t *attributes, char *const *words, char *const *variables) {
  return watched(name, words, variables, [&](const char *file, char *const *all, char *const *changed) {
    return real(posix_spawnp, "posix_spawnp")(child, file, actions, attributes, all, changed);
  });
}

/// For a program that is started in a way that we do not see.
const char *__asan_default_options() { return asanOption; }
}
#pragma GCC visibility pop
// NOLINTEND(modernize-avoid-c-arrays,readability-inconsistent-declaration-parameter-name)
