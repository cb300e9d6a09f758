#include "cushrink/compiler/nvcc/code_size.h"

#include "cushrink/system/regex.h"

#include <cstring>
#include <elf.h>

namespace cushrink {
namespace {

template <class Part> Part partAt(StringRef bytes, std::size_t offset) {
  Part part{};
  if (const StringRef rest = bytes.substr(offset); rest.size() >= sizeof part)
    std::memcpy(&part, rest.bytes_begin(), sizeof part);
  return part;
}

std::size_t instructionsIn(StringRef cubin) {
  // From sm_70 on.
  constexpr std::size_t bytesEach = 16;
  const auto header = partAt<Elf64_Ehdr>(cubin, 0);
  std::size_t bytes = 0;
  for (std::size_t index = 0; index < header.e_shnum; ++index)
    if (const auto section = partAt<Elf64_Shdr>(cubin, header.e_shoff + index * sizeof(Elf64_Shdr));
        (section.sh_flags & SHF_EXECINSTR) != 0)
      bytes += section.sh_size;
  return bytes / bytesEach;
}

} // namespace

std::optional<CodeSize> codeSizeOf(const std::vector<Step> &steps) {
  static const Regex registers(R"(Used (\d+) registers)");
  static const Regex spills(R"((\d+) bytes spill stores)");
  CodeSize size;
  for (const Step &step : steps) {
    if (step.stage != Stage::Ptxas || !registers.isIn(step.output))
      continue;
    size.instructions =
        std::max(size.instructions, instructionsIn(tryReadFile(step.outputFile()).value_or("")));
    for (const StringRef line : linesOf(step.output))
      for (const auto &[shape, most] :
           {std::pair(&registers, &size.registers), {&spills, &size.spilledBytes}})
        if (const auto found = shape->search(line); !found.empty())
          *most = std::max<unsigned>(*most, std::stoul(found[1].str()));
  }
  return size.registers > 0 ? std::optional(size) : std::nullopt;
}

} // namespace cushrink
