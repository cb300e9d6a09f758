#pragma once

#include "cushrink/capture/gpu_image.h"
#include "cushrink/capture/protocol.h"

#include <array>
#include <cerrno>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <dlfcn.h>
#include <mutex>
#include <spawn.h>
#include <string>
#include <sys/wait.h>
#include <tuple>
#include <unistd.h>
#include <utility>

/// For the libraries that the preloaded one loads to see a library's calls.
namespace cushrink::watching {

/// A call of a function whose parameters are all integers or pointers.
struct Call {
  using Word = std::uintptr_t;
  using Function = int (*)(Word, Word, Word, Word, Word, Word, Word, Word, Word, Word, Word);

  const std::string &name;
  void *real;
  std::array<Word, 11> arguments;

  int make() const { return std::apply(reinterpret_cast<Function>(real), arguments); }
  /// An argument, as the type that the function's header gives it.
  template <class Type> Type at(std::size_t index) const {
    return (Type)arguments.at(index); // NOLINT(performance-no-int-to-ptr)
  }
};

/// Gives out functions, each of which passes its calls to `Handle` with one name and one real function.
template <int (*Handle)(const Call &), std::size_t Count = 192> class StandIns {
public:
  /// The real one, if all have been given out.
  static void *of(const char *name, void *real) {
    static constexpr auto functions = all(std::make_index_sequence<Count>());
    static std::mutex mutex;
    const std::scoped_lock lock(mutex);
    for (std::size_t at = 0; at < Count; ++at) {
      if (slots[at].name == nullptr)
        slots[at] = {new std::string(name), real};
      if (slots[at].real == real && *slots[at].name == name)
        return reinterpret_cast<void *>(functions[at]);
    }
    return real;
  }

private:
  using Word = Call::Word;
  template <std::size_t At>
  static int standIn(Word a, Word b, Word c, Word d, Word e, Word f, Word g, Word h, Word i, Word j, Word k) {
    return Handle({*slots[At].name, slots[At].real, {a, b, c, d, e, f, g, h, i, j, k}});
  }
  template <std::size_t... At> static constexpr auto all(std::index_sequence<At...> /*numbers*/) {
    return std::array<Call::Function, Count>{standIn<At>...};
  }

  /// Never freed, since a program may make calls while it exits.
  struct Slot {
    const std::string *name;
    void *real;
  };
  static inline std::array<Slot, Count> slots = {};
};

/// The session's folder, as it was when this library was loaded from it.
const std::string &sessionFolder();

inline void writeWhole(const std::string &path, std::string_view bytes) {
  if (FILE *file = std::fopen(path.c_str(), "we")) {
    std::fwrite(bytes.data(), 1, bytes.size(), file);
    std::fclose(file);
  }
}

/// Empty if there is no such file.
inline std::string readWhole(const std::string &path) {
  std::string bytes;
  if (FILE *file = std::fopen(path.c_str(), "re")) {
    std::array<char, BUFSIZ> buffer{};
    for (std::size_t size = 0; (size = std::fread(buffer.data(), 1, buffer.size(), file)) > 0;)
      bytes.append(buffer.data(), size);
    std::fclose(file);
  }
  return bytes;
}

/// Runs cushrink on a file of the session, and waits for it.
inline void askCushrink(const char *flag, const std::string &file) {
  const std::string cushrink = sessionFolder() + "/" + program;
  std::array<const char *, 5> words = {cushrink.c_str(), flag, sessionFolder().c_str(), file.c_str()};
  if (pid_t child = 0;
      posix_spawn(&child, words[0], nullptr, nullptr, const_cast<char **>(words.data()), environ) == 0)
    while (waitpid(child, nullptr, 0) < 0 && errno == EINTR) {
    }
}

inline bool keepsPtx() { return access((sessionFolder() + "/" + keptPtx).c_str(), F_OK) == 0; }

inline void keepPtx(const char *maker, std::string_view ptx, std::string_view made) {
  writeWhole(sessionFolder() + "/" + keptPtx + "/" + image::keptNameOf(maker, made),
             ptx.substr(0, ptx.find('\0')));
}

} // namespace cushrink::watching

/// Makes a library an observer. `function` is as in protocol.h.
#define CUSHRINK_OBSERVER(function)                                                                          \
  const std::string &cushrink::watching::sessionFolder() {                                                   \
    static const auto *const folder = [] {                                                                   \
      Dl_info self = {};                                                                                     \
      dladdr(reinterpret_cast<void *>(function), &self);                                                     \
      return new std::string(self.dli_fname, std::strrchr(self.dli_fname, '/'));                             \
    }();                                                                                                     \
    return *folder;                                                                                          \
  }                                                                                                          \
  extern "C" __attribute__((visibility("default"))) void *cushrink_observe(const char *name, void *real) {   \
    return function(name, real);                                                                             \
  }
