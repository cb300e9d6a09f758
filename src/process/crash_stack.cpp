#include "cushrink/process/crash_stack.h"

#include "cushrink/process/reaper.h"

#include <sys/mman.h>
#include <sys/statvfs.h>
#include <unistd.h>

// The built handler is part of this program, so that the program stays one file.
asm(".section .rodata\n"
    "crashHandlerStart: .incbin \"" CUSHRINK_CRASH_HANDLER "\"\n"
    "crashHandlerEnd:\n"
    ".previous");
extern "C" __attribute__((visibility("hidden"))) const char crashHandlerStart[], crashHandlerEnd[];

namespace cushrink {
namespace {

constexpr StringRef marker = "\n@cushrink-crash ";

std::string unpackHandler() {
  const StringRef library(crashHandlerStart, crashHandlerEnd - crashHandlerStart);
  const fs::path file = scratchRoot() / "crash_handler.so";
  struct statvfs mount = {};
  // LD_PRELOAD splits at spaces and colons, and cannot load from a noexec mount.
  if (statvfs(scratchRoot().c_str(), &mount) == 0 && (mount.f_flag & ST_NOEXEC) == 0 &&
      !containsAny(file.string(), {" ", ":"})) {
    writeFile(file, library);
    return file;
  }
  const int memory = memfd_create("crash_handler", MFD_CLOEXEC);
  if (memory < 0 || std::cmp_not_equal(write(memory, library.data(), library.size()), library.size()))
    return "";
  return formatted("/proc/{}/fd/{}", getpid(), memory);
}

CrashStack parseStack(StringRef line) {
  CrashStack stack;
  auto [program, numbers] = line.split('\t');
  stack.program = program;
  numbers.consumeInteger(16, stack.signal);
  for (CrashStack::Frame frame; numbers.consume_front(" ") && !numbers.consumeInteger(16, frame.address) &&
                                numbers.consume_front("/") && !numbers.consumeInteger(16, frame.function);)
    stack.frames.push_back(frame);
  return stack;
}

} // namespace

std::string withCrashHandler(StringRef preloaded) {
  static const std::string handler = unpackHandler();
  return handler.empty() ? ""
                         : formatted("LD_PRELOAD={}{}{}", preloaded, preloaded.empty() ? "" : ":", handler);
}

std::optional<CrashStack> takeCrashStack(std::string &output) {
  std::optional<CrashStack> first;
  for (std::size_t at = output.find(marker); at != std::string::npos; at = output.find(marker, at)) {
    const StringRef line = StringRef(output).drop_front(at + marker.size()).split('\n').first;
    if (!first)
      first = parseStack(line);
    output.erase(at, marker.size() + line.size() + 1);
  }
  return first;
}

} // namespace cushrink
