#include "cushrink/process/crash_stack.h"

#include "cushrink/process/embedded.h"

CUSHRINK_EMBED(crashHandler, CUSHRINK_CRASH_HANDLER)

namespace cushrink {
namespace {

constexpr StringRef marker = "\n@cushrink-crash ";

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
  static const std::string handler = unpackLibrary("crash_handler", crashHandlerBytes());
  return preloading(preloaded, handler);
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
