// Preloaded into compilers: prints the call stack of a fatal signal, then lets the signal take its course.
// It runs inside a broken process, so it allocates nothing and uses no C++ library.

#include <cerrno>
#include <csignal>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <dlfcn.h>
#include <initializer_list>
#include <link.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>
#include <unwind.h>

// NOLINTBEGIN(modernize-avoid-c-arrays)
namespace {

/// Enough to see the cycle in an endless recursion.
constexpr int maximumFrames = 200;

using Sigaction = int (*)(int, const struct sigaction *, struct sigaction *);
struct sigaction programHandlers[NSIG];
char handlerStack[1 << 16];
char line[maximumFrames * 36 + 256];
std::size_t lineLength;
int frames;

bool isFatal(int signal) {
  return signal == SIGSEGV || signal == SIGBUS || signal == SIGILL || signal == SIGFPE || signal == SIGABRT ||
         signal == SIGTRAP;
}

int realSigaction(int signal, const struct sigaction *action, struct sigaction *old) {
  static Sigaction real;
  if (real == nullptr)
    real = reinterpret_cast<Sigaction>(dlsym(RTLD_NEXT, "sigaction"));
  return real(signal, action, old);
}

void append(const char *text) {
  while (*text != '\0' && lineLength < sizeof line)
    line[lineLength++] = *text++;
}

void appendNumber(const char *prefix, std::uintptr_t value) {
  char digits[17] = {};
  char *first = digits + 16;
  do {
    *--first = "0123456789abcdef"[value % 16];
    value /= 16;
  } while (value != 0);
  append(prefix);
  append(first);
}

/// The compiler's own code may lie in libraries. The system's differ from machine to machine.
bool isSystemLibrary(const char *path) {
  const char *slash = std::strrchr(path, '/');
  for (const char *start :
       {"/libc.", "/libc-", "/libm.", "/libm-", "/libstdc++", "/libgcc", "/libpthread", "/ld-"})
    if (slash != nullptr && std::strncmp(slash, start, std::strlen(start)) == 0)
      return true;
  return false;
}

int appendIfOwn(dl_phdr_info *module, std::size_t /*size*/, void *context) {
  auto *frame = static_cast<_Unwind_Context *>(context);
  const auto holds = [&](std::uintptr_t address) {
    for (int index = 0; index < module->dlpi_phnum; ++index)
      if (const auto &segment = module->dlpi_phdr[index];
          segment.p_type == PT_LOAD && address - module->dlpi_addr - segment.p_vaddr < segment.p_memsz)
        return true;
    return false;
  };
  if (!holds(_Unwind_GetIP(frame)))
    return 0;
  if (!isSystemLibrary(module->dlpi_name) && !holds(reinterpret_cast<std::uintptr_t>(&frames))) {
    appendNumber(" ", _Unwind_GetIP(frame) - module->dlpi_addr);
    appendNumber("/", _Unwind_GetRegionStart(frame) - module->dlpi_addr);
  }
  return 1;
}

_Unwind_Reason_Code appendFrame(_Unwind_Context *frame, void * /*unused*/) {
  dl_iterate_phdr(appendIfOwn, frame);
  return ++frames < maximumFrames ? _URC_NO_REASON : _URC_END_OF_STACK;
}

void printStack(int signal) {
  append("\n@cushrink-crash ");
  append(program_invocation_short_name);
  appendNumber("\t", signal);
  _Unwind_Backtrace(appendFrame, nullptr);
  append("\n");
  [[maybe_unused]] const ssize_t written = write(STDERR_FILENO, line, lineLength);
}

void onFatalSignal(int signal, siginfo_t *info, void *context) {
  if (lineLength == 0)
    printStack(signal);
  // A core pattern that pipes to a crash reporter ignores the core size limit.
  prctl(PR_SET_DUMPABLE, 0);
  const struct sigaction &own = programHandlers[signal];
  realSigaction(signal, &own, nullptr);
  if (own.sa_handler == SIG_DFL || own.sa_handler == SIG_IGN)
    raise(signal);
  else if ((own.sa_flags & SA_SIGINFO) != 0)
    own.sa_sigaction(signal, info, context);
  else
    own.sa_handler(signal);
}

/// Moves the heap and later mappings by amounts that follow from CUSHRINK_LAYOUT.
void shiftLayout() {
  const char *layout = std::getenv("CUSHRINK_LAYOUT");
  const std::uint64_t mixed =
      (layout != nullptr ? std::strtoull(layout, nullptr, 10) : 0) * 0x9E3779B97F4A7C15;
  constexpr std::uint64_t page = 4096;
  if (mixed == 0)
    return;
  sbrk(static_cast<std::intptr_t>((mixed >> 52) * page));
  // Left mapped: the hole is the point.
  [[maybe_unused]] const void *hole = mmap(nullptr, ((mixed >> 20) % 32768 + 1) * page, PROT_NONE,
                                           MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
}

__attribute__((constructor)) void install() {
  shiftLayout();

  const stack_t stack = {handlerStack, 0, sizeof handlerStack};
  sigaltstack(&stack, nullptr);
  struct sigaction action = {};
  action.sa_sigaction = onFatalSignal;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK;
  for (int signal = 1; signal < NSIG; ++signal)
    if (isFatal(signal))
      realSigaction(signal, &action, nullptr);
}

} // namespace
// NOLINTEND(modernize-avoid-c-arrays)

// A compiler may install handlers of its own. They are kept here, and run after ours.
// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
extern "C" int sigaction(int signal, const struct sigaction *action, struct sigaction *old) noexcept {
  if (!isFatal(signal) || lineLength != 0)
    return realSigaction(signal, action, old);
  const struct sigaction previous = programHandlers[signal];
  if (action != nullptr)
    programHandlers[signal] = *action;
  if (old != nullptr)
    *old = previous;
  return 0;
}

extern "C" sighandler_t signal(int number, sighandler_t handler) noexcept {
  struct sigaction action = {};
  struct sigaction old = {};
  action.sa_handler = handler;
  action.sa_flags = SA_RESTART;
  return sigaction(number, &action, &old) == 0 ? old.sa_handler : SIG_ERR;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
