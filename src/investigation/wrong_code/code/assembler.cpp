#include "cushrink/investigation/wrong_code/code/assembler.h"

#include "cushrink/compiler/ptxas/ptxas.h"
#include "cushrink/compiler/run/replay.h"

namespace cushrink {

Assembler::Built Assembler::build(const std::string &ptx, bool optimises, const Runner &runner) const {
  if (!ptxas) {
    const auto folder = std::make_shared<ScratchFolder>();
    writeFile(*folder / "repro.ptx", ptx);
    Built built{{}, Module(*folder / "repro.ptx", ptx)};
    built.module->optimises = optimises;
    built.module->files = folder;
    return built;
  }
  constexpr double seconds = 300;
  const Replay replay(optimises ? *ptxas : ptxas->without("-O").with({"-O0"}));
  const auto compile = [&](const std::string &text) {
    return std::make_shared<Compile>(replay.runWhole(text, {.limits = {seconds}, .steady = false}, runner));
  };
  auto compiled = compile(ptx);
  if (const std::string older = withVersionWantedBy(compiled->observation.output, ptx); !older.empty())
    compiled = compile(older);
  Built built{compiled->observation};
  if (built.seen.result == Result::Compiles)
    built.module.emplace(compiled->kept / "output", ptx).files = compiled;
  return built;
}

Edits Assembler::versionEditFor(StringRef ptx, const Runner &runner) const {
  static const Regex version(R"((?m)^\s*\.version\s+[\d.]+)");
  const std::vector<StringRef> found = version.search(ptx);
  if (!ptxas || found.empty())
    return {};
  const std::string older = withVersionWantedBy(
      Replay(*ptxas).runWhole(found[0].str() + "\n", {}, runner).observation.output, found[0]);
  const auto begin = static_cast<Offset>(found[0].data() - ptx.data());
  return older.empty() ? Edits() : Edits{{{begin, begin + static_cast<Offset>(found[0].size())}, older}};
}

Assembler assemblerOf(const fs::path &ptxas, const std::string &architecture, const Words &flags) {
  return {Command{.program = ptxas, .inputs = {"repro.ptx"}, .compiler = &ptxasCompiler()}
              .with(flags)
              .without(Role::Output)
              .without("-e")
              .without("-c")
              .without("-m")
              .without("-lineinfo")
              .with({"-arch=" + architecture})};
}

} // namespace cushrink
