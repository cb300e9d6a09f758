#include "cushrink/investigation/wrong_code/ptx_repro/launch_file.h"

#include "cushrink/investigation/wrong_code/code/kernel.h"
#include "cushrink/investigation/wrong_code/gpu/module.h"
#include "cushrink/investigation/wrong_code/gpu/textures.h"
#include "cushrink/language/ptx/declarations.h"
#include "cushrink/language/ptx/ptx.h"
#include "cushrink/process/embedded.h"

CUSHRINK_EMBED(launchDriver, CUSHRINK_LAUNCH_DRIVER)

namespace cushrink {

Launch withParameters(const Launch &whole, llvm::ArrayRef<std::size_t> numbers) {
  Launch launch = whole;
  launch.offsets.clear();
  launch.parameters.clear();
  for (const std::size_t number : numbers) {
    const std::size_t end =
        number + 1 < whole.offsets.size() ? whole.offsets[number + 1] : whole.parameters.size();
    launch.offsets.push_back(launch.parameters.size());
    llvm::append_range(launch.parameters,
                       llvm::ArrayRef(whole.parameters).take_front(end).drop_front(whole.offsets[number]));
  }
  return launch;
}

Launch launchOf(const std::string &ptx, const Launch &whole) {
  const Tokens tokens(ptx, ptxLexer);
  const std::vector<ptx::Statement> statements = ptx::parse(tokens);
  std::vector<std::size_t> numbers;
  for (const ptx::Statement &entry : statements)
    for (int at = entry.range.first; ptx::isEntry(tokens, entry) && at < tokens.partner(entry.range.last);
         ++at) {
      StringRef name = tokens[at];
      std::size_t number = 0;
      if (name.consume_front(parameterStem) && !name.getAsInteger(10, number) &&
          number < whole.offsets.size())
        numbers.push_back(number);
    }
  Launch launch = withParameters(whole, numbers);
  launch.kernel = ownKernelName;
  if (!launch.textures.empty() && !habitsOf(ptx).readsTextures)
    launch.textures.clear();

  llvm::erase_if(launch.regions, [](const Region &region) { return !region.name.empty(); });
  const Module module({}, ptx);
  for (const ptx::Variable &variable : ptx::variablesIn(tokens, statements)) {
    const std::string name = plainNameOf(variable.name.str());
    if (variable.declaration->function >= 0 || !module.variables.contains(name))
      continue;
    // Pointers to a new variable are compared as if it lay at such an address in every build.
    constexpr int spacing = 40;
    const auto saved =
        llvm::find_if(whole.regions, [&](const Region &region) { return region.name == name; });
    launch.regions.push_back(
        saved != whole.regions.end() ? *saved : Region{name, (launch.regions.size() % 64 + 1) << spacing});
  }
  return launch;
}

NamedTexts filesThatLaunch(const Launch &launch) {
  const auto hex = [](llvm::ArrayRef<std::uint8_t> bytes) {
    return bytes.empty() ? "-" : llvm::toHex(bytes, /*LowerCase=*/true);
  };
  const auto shape = [](const Shape &each) { return formatted("{} {} {}", each[0], each[1], each[2]); };
  std::string text =
      formatted("version 1\ngrid {}\nblock {}\ncluster {}\nshared {}\ncooperative {}\n", shape(launch.grid),
                shape(launch.block), shape(launch.cluster), launch.sharedBytes, int{launch.cooperative});
  for (const auto [number, offset] : llvm::enumerate(launch.offsets))
    text += formatted(
        "parameter {} {}\n", number,
        hex(llvm::ArrayRef(launch.parameters)
                .take_front(number + 1 < launch.offsets.size() ? launch.offsets[number + 1] : SIZE_MAX)
                .drop_front(offset)));
  for (const Region &region : launch.regions)
    text += region.name.empty() ? formatted("memory {:x} {}\n", region.address, hex(region.bytes))
                                : formatted("variable {} {}\n", region.name, hex(region.bytes));
  for (const Texture &texture : launch.textures) {
    const auto whole = [&](const auto &value) {
      return hex({reinterpret_cast<const std::uint8_t *>(&value), sizeof value});
    };
    text +=
        formatted("texture {} {}{}{}{}{}\n", texture.handle, whole(texture.resource), whole(texture.sampling),
                  whole(texture.shape),
                  whole(textures::ArrayCopy::of(texture, 0, /*downloads=*/false).extent), hex(texture.bytes));
  }
  return {{"launch.txt", text}, {"repro_driver.c", launchDriverBytes().str()}};
}

std::string linesThatCompare(const ScriptCall &call, int tries) {
  return formatted(R"sh(cp "$here/repro.ptx" . || exit 2
"${{CC:-cc}" "$here/repro_driver.c" -o driver -ldl || exit 2
{0} -o actual.cubin || exit 2
{1} -O0 -o expected.cubin || exit 2
./driver "$here/launch.txt" expected.cubin actual.cubin {2}
)sh",
                   call.line, Regex(R"( (?:-O|--opt-level)[ =]?\d)").replaceAll(call.line, ""), tries);
}

} // namespace cushrink
