#include "cushrink/investigation/wrong_code/verdict/host_check.h"

#include "cushrink/compiler/toolkit/toolkit.h"
#include "cushrink/investigation/wrong_code/gpu/module.h"
#include "cushrink/language/cuda/lexer.h"
#include "cushrink/system/log.h"

#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace cushrink {
namespace {

/// What nvcc declares for device code, as far as plain kernels use it.
constexpr StringRef hostPrelude = R"(#include <cuda_runtime.h>
#include <cmath>
static uint3 threadIdx, blockIdx;
static dim3 blockDim, gridDim;
static const int warpSize = 32;
#define __launch_bounds__(...)
template <class A, class B> static inline auto min(A a, B b) -> decltype(a + b) { return a < b ? a : b; }
template <class A, class B> static inline auto max(A a, B b) -> decltype(a + b) { return a > b ? a : b; }
)";

/// The memory goes where it lay on the device. The file has each region's address, size and bytes.
constexpr const char *hostMain = R"(
extern "C" {{ long syscall(long, ...) noexcept; }
static char *cushrink_read(unsigned long size, char *to) {{
  for (long got = 1; size > 0 && got > 0; size -= got, to += got) got = syscall({0}, 3, to, size);
  return to;
}
int main() {{
  alignas(64) static char cushrink_parameters[{1}];
  cushrink_read(sizeof cushrink_parameters, cushrink_parameters);
  {2}
  for (unsigned long cushrink_span[2], left = {3}; left > 0; --left) {{
    cushrink_read(sizeof cushrink_span, (char *)cushrink_span);
    for (unsigned long page = cushrink_span[0] & -{4}ul; page < cushrink_span[0] + cushrink_span[1]; page += {4})
      syscall({5}, page, {4}ul, {6}ul, {7}ul, -1l, 0ul);
    cushrink_read(cushrink_span[1], (char *)cushrink_span[0]);
  }
  gridDim = dim3({8});
  blockDim = dim3({9});
#define EACH(index, size) for (index.z = 0; index.z < size.z; ++index.z) for (index.y = 0; index.y < size.y; ++index.y) for (index.x = 0; index.x < size.x; ++index.x)
  EACH(blockIdx, gridDim) EACH(threadIdx, blockDim) {10}({11});
}
)";

/// With each launch a plain call, and no `main`.
std::string withoutHostEntry(const std::string &preprocessed) {
  const Tokens tokens(preprocessed, cudaLexer);
  Edits edits;
  for (int at = 0; at < tokens.size(); ++at) {
    if (tokens[at] == "<<<" && tokens.opens(at)) {
      edits.push_back(erase(tokens.span(at, tokens.partner(at))));
      at = tokens.partner(at);
    } else if (tokens[at] == "main" && tokens[at + 1] == "(") {
      edits.push_back({tokens.span(at), "cushrink_main"});
    }
  }
  return applyEdits(preprocessed, edits);
}

} // namespace

HostCheck checkOnHost(const Command &command, const fs::path &source, const Launch &launch,
                      const Runner &runner) {
  const auto [kernel, types] = signatureOf(launch.kernel);
  if (kernel.empty() || types.size() != launch.offsets.size())
    return {};
  const ScratchFolder folder;
  const auto append = [](std::string &to, const Bytes &bytes) { to.append(bytes.begin(), bytes.end()); };
  std::string data;
  append(data, launch.parameters);
  data += '\0';
  std::string variables;
  std::string memory;
  std::size_t stretches = 0;
  for (const Region &region : launch.regions) {
    if (!region.name.empty()) {
      variables += formatted("cushrink_read({}, (char *)&{});\n", region.bytes.size(), region.name);
      append(data, region.bytes);
      continue;
    }
    const std::array<std::uint64_t, 2> span = {region.address, region.bytes.size()};
    memory.append(reinterpret_cast<const char *>(span.data()), sizeof span);
    append(memory, region.bytes);
    ++stretches;
  }
  writeFile(folder / "data", data + memory);
  writeFile(folder / "prelude.h", hostPrelude);
  Words compile = {command.has("-ccbin") && isFile(command.valueOf("-ccbin")) ? command.valueOf("-ccbin")
                                                                              : "c++",
                   "-x", "c++", "-w"};
  if (command.has("-std"))
    compile.push_back("-std=" + command.valueOf("-std"));
  Words preprocess = compile;
  for (const Option &option : command.options)
    if (isOneOf(option.name, {"-I", "-isystem", "-D", "-U", "-include"}))
      llvm::append_range(preprocess, Words{option.name, option.value});
  const fs::path root = Toolkit{command.program}.root();
  for (const fs::path &place : entriesOf(root / "targets"))
    llvm::append_range(preprocess, Words{"-I", place / "include", "-I", place / "include/cccl"});
  llvm::append_range(preprocess, Words{"-I", root / "include", "-include", folder / "prelude.h", "-E", source,
                                       "-o", folder / "text"});
  const auto succeeds = [&](const Words &words) {
    const Outcome outcome = runner.run({words, command.folder});
    log::detail("{}", outcome.succeeded() ? "" : shortened(outcome.output, mostQuotedOutput));
    return outcome.succeeded();
  };
  if (!findProgram(compile.front()) || !succeeds(preprocess))
    return {};
  Words arguments;
  for (const auto [type, offset] : llvm::zip(types, launch.offsets))
    arguments.push_back(formatted("*(__typeof__({}) *)(cushrink_parameters + {})", type, offset));
  const auto shapeText = [](const Shape &shape) {
    return formatted("{}, {}, {}", shape[0], shape[1], shape[2]);
  };
  writeFile(folder / "text",
            withoutHostEntry(readFile(folder / "text")) +
                formatted(hostMain, SYS_read, launch.parameters.size() + 1, variables, stretches,
                          getpagesize(), SYS_mmap, PROT_READ | PROT_WRITE,
                          MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, shapeText(launch.grid),
                          shapeText(launch.block), kernel, llvm::join(arguments, ", ")));
  // Without -ftrapv, GCC folds `x * 4 / 4` before the sanitizer sees it.
  llvm::append_range(compile, Words{"-ftrapv", "-fsanitize=undefined", "-fno-sanitize=vptr",
                                    "-fno-sanitize-recover=all", "-ffunction-sections",
                                    "-Wl,--gc-sections,--unresolved-symbols=ignore-all", "-no-pie",
                                    folder / "text", "-o", folder / "program"});
  if (!succeeds(compile))
    return {};
  const Outcome outcome = runner.run({{"/bin/sh", "-c", "exec ./program 3<data"}, folder.path()});
  for (const StringRef line : linesOf(outcome.output))
    if (line.contains(": runtime error: "))
      return {.objection = line.str()};
  return {.isClean = outcome.succeeded()};
}

} // namespace cushrink
