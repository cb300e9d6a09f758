#include "cushrink/compiler/toolkit/toolkit.h"

#include "cushrink/compiler/compiler.h"
#include "cushrink/compiler/toolkit/locator.h"
#include "cushrink/compiler/toolkit/places.h"
#include "cushrink/system/error.h"

#include <llvm/Support/VersionTuple.h>

#include <set>

namespace cushrink {
namespace {

constexpr StringRef unknownVersion = "unknown";

/// ccache and sccache stand in PATH under the compiler's name.
std::optional<fs::path> pastCacheFront(const fs::path &program) {
  if (!isOneOf(resolved(program).filename().string(), {"ccache", "sccache"}))
    return program;
  for (const fs::path &folder : foldersIn(environmentValue("PATH")))
    if (const auto found = programsAt(folder, "./" + program.filename().string()); !found.empty())
      return found.front();
  return std::nullopt;
}

} // namespace

std::string Toolkit::release() const { return version.substr(0, version.find('.', version.find('.') + 1)); }

std::string Toolkit::label() const {
  const std::string folder = root().filename();
  return folder.starts_with(release() + ".") && is(folder) ? folder : release();
}

bool Toolkit::is(const std::string &wanted) const {
  // One that `toolkits install` was asked for by a patch release's number lies in a folder of that name.
  return (version + ".").starts_with(wanted + ".") || root() == resolved(ownToolkitFolder() / wanted);
}

fs::path Toolkit::root() const {
  const fs::path above = program.parent_path().parent_path();
  if (above.filename() == "nvvm")
    return above.parent_path();
  return above.parent_path().filename() == "targets" ? above.parent_path().parent_path() : above;
}

std::vector<fs::path> Toolkit::libraries() const {
  return {root() / "targets", root() / "include", "/usr/include"};
}

Command Toolkit::adopt(Command command) const {
  command.program = program;
  return command;
}

bool isOlder(const Toolkit &a, const Toolkit &b) {
  return StringRef(a.version).compare_numeric(b.version) < 0;
}

Toolkit identifyToolkit(const Compiler &compiler, const fs::path &program) {
  const std::string version = compiler.locator.versionOf(program);
  return {program, version.empty() ? unknownVersion.str() : version};
}

std::vector<Toolkit> findToolkits(const Compiler &compiler, const Words &wanted) {
  std::vector<Toolkit> found;
  std::set<std::string> seen;
  for (const fs::path &program : compiler.locator.likelyPrograms(compiler.description.place)) {
    if (!seen.insert(program).second)
      continue;
    try {
      if (Toolkit toolkit = identifyToolkit(compiler, program);
          toolkit.version != unknownVersion && seen.insert(toolkit.version).second)
        found.push_back(std::move(toolkit));
    } catch (const Error &) { // NOLINT(bugprone-empty-catch): built for another processor, so of no use here.
    }
  }
  llvm::stable_sort(found, isOlder);
  llvm::erase_if(found, [&](const Toolkit &toolkit) {
    return !wanted.empty() &&
           llvm::none_of(wanted, [&](const std::string &version) { return toolkit.is(version); });
  });
  return found;
}

std::vector<Toolkit> toolkitsBeside(const Compiler &compiler, const Toolkit &own, const Words &wanted) {
  std::vector<Toolkit> all = findToolkits(compiler, wanted);
  llvm::erase_if(all, [&](const Toolkit &other) { return other.version == own.version; });
  all.insert(llvm::upper_bound(all, own, isOlder), own);
  return all;
}

Toolkit chooseToolkit(const Compiler &compiler, const std::string &wanted) {
  const Compiler::Description &description = compiler.description;
  if (llvm::VersionTuple version; version.tryParse(wanted)) {
    const Toolkit named{resolved(fs::absolute(wanted))};
    const Compiler *owner = compilerOfProgram(wanted);
    if (isFile(wanted) && (owner == nullptr || owner == &compiler))
      return identifyToolkit(compiler, compiler.locator.programToRun(fs::absolute(wanted)));
    const auto programs =
        compiler.locator.programsIn(isFile(wanted) ? named.root() : named.program, description.place);
    if (programs.empty())
      throw Error("no toolkit at {}: it is not {} and holds no {}", wanted, description.name,
                  description.place);
    return identifyToolkit(compiler, programs.front());
  }
  const std::vector<Toolkit> all = findToolkits(compiler);
  for (const Toolkit &toolkit : llvm::reverse(all))
    if (toolkit.is(wanted))
      return toolkit;
  if (&compiler != &defaultCompiler() && description.product == defaultCompiler().description.product)
    for (const Toolkit &lacking : findToolkits(defaultCompiler(), {wanted}))
      throw Error(
          "CUDA {0} is installed in {1}, but without {2}; `cushrink toolkits install {0}` gets one with it",
          wanted, lacking.root(), description.place.rsplit('/').second.split(".[").first);
  const std::string versions =
      llvm::join(llvm::map_range(all, [](const Toolkit &t) { return t.version; }), ", ");
  throw Error("{} {} is not installed (found: {}){}", description.product, wanted,
              all.empty() ? "none" : versions,
              description.product == defaultCompiler().description.product
                  ? formatted("; `cushrink toolkits install {}` gets it", wanted)
                  : "");
}

Toolkit bindToolkit(Command &command, const std::string &wanted) {
  const Compiler &compiler = *command.compiler;
  if (!wanted.empty()) {
    const Toolkit toolkit = chooseToolkit(compiler, wanted);
    command = toolkit.adopt(command);
    return toolkit;
  }
  auto program = command.program.is_absolute() && isFile(command.program)
                     ? command.program
                     : findProgram(command.program, command.folder);
  program = program ? pastCacheFront(*program) : program;
  if (!program && command.program.has_parent_path())
    throw Error("cannot run {}: there is no such program; --toolkit picks another", command.program);
  if (!program) {
    const bool named = command.program == compiler.description.name.str() ||
                       compilerOfProgram(command.program.string()) != nullptr;
    const std::vector<Toolkit> all = named ? findToolkits(compiler) : std::vector<Toolkit>();
    if (all.empty())
      throw Error("{} is not in PATH; `cushrink toolkits install 13.0` gets a toolkit", command.program);
    command = all.back().adopt(command);
    return all.back();
  }
  command.program = compiler.locator.programToRun(*program);
  return identifyToolkit(compiler, command.program);
}

} // namespace cushrink
