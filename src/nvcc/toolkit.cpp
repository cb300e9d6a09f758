#include "cushrink/nvcc/toolkit.h"

#include "cushrink/process/run.h"
#include "cushrink/system/error.h"

#include <llvm/Support/VersionTuple.h>

#include <glob.h>
#include <set>

namespace cushrink {
namespace {

constexpr StringRef unknownVersion = "unknown";

bool isCacheFront(const fs::path &program) {
  return isOneOf(resolved(program).filename().string(), {"ccache", "sccache"});
}

/// nvcc finds its parts from the path that it was started by, so a link to it is followed.
std::optional<fs::path> programAt(const fs::path &place, const std::string &name) {
  for (const fs::path &path : {place / "bin" / name, place / name})
    if (findProgram(fs::absolute(path)) && !isCacheFront(path))
      return resolved(fs::absolute(path));
  return std::nullopt;
}

std::vector<fs::path> listedIn(const char *variable) {
  std::vector<fs::path> places;
  const std::string list = environmentValue(variable);
  for (const StringRef place : llvm::split(list, ':'))
    if (!place.empty())
      places.emplace_back(place.str());
  return places;
}

void addMatches(const std::string &pattern, std::vector<fs::path> &places) {
  glob_t matches = {};
  if (glob(pattern.c_str(), GLOB_BRACE | GLOB_TILDE, nullptr, &matches) == 0)
    places.insert(places.end(), matches.gl_pathv, matches.gl_pathv + matches.gl_pathc);
  globfree(&matches);
}

/// Folders that may hold a toolkit, the preferred ones first.
std::vector<fs::path> likelyPlaces() {
  std::vector<fs::path> places;
  for (const fs::path &given : listedIn("CUSHRINK_TOOLKITS")) {
    places.push_back(isFile(given) ? given.parent_path() : given);
    llvm::append_range(places, entriesOf(given));
  }
  llvm::append_range(places, entriesOf(ownToolkitFolder()));
  for (const char *variable : {"PATH", "CUDA_HOME", "CUDA_PATH", "CONDA_PREFIX"})
    llvm::append_range(places, listedIn(variable));
  addMatches("{/usr/local/cuda*,/opt/cuda*,/usr/lib/nvidia-cuda-toolkit,/opt/nvidia/hpc_sdk/*/*/cuda/*}",
             places);
  addMatches("{/opt,~}/{conda,.conda,anaconda3,miniconda3,miniforge3,mambaforge,micromamba}{,/envs/*}",
             places);
  addMatches("~/.local/share/mamba/envs/*", places);
  const std::string environments =
      tryReadFile(environmentValue("HOME") + "/.conda/environments.txt").value_or("");
  for (const StringRef environment : linesOf(environments))
    places.emplace_back(environment.str());
  for (const char *variable : {"MAMBA_ROOT_PREFIX", "CONDA_ROOT"})
    for (const fs::path &root : listedIn(variable))
      llvm::append_range(places, entriesOf(root / "envs"));
  for (const fs::path &root : listedIn("NVHPC_ROOT"))
    llvm::append_range(places, entriesOf(root / "cuda"));
  for (const std::string &prefix : {environmentValue("VIRTUAL_ENV"), environmentValue("CONDA_PREFIX"),
                                    std::string("{~/.local,/usr/local,/usr}")})
    if (!prefix.empty())
      addMatches(prefix + "/lib/python3*/*-packages/nvidia/{cuda_nvcc,cu1*}", places);
  return places;
}

std::optional<fs::path> realProgramInPath(const std::string &name) {
  for (const fs::path &folder : listedIn("PATH"))
    if (isFile(folder / name))
      if (auto program = programAt(folder, name))
        return program;
  return std::nullopt;
}

} // namespace

std::string Toolkit::release() const { return version.substr(0, version.find('.', version.find('.') + 1)); }

fs::path Toolkit::root() const { return program.parent_path().parent_path(); }

Command Toolkit::adopt(Command command) const {
  const bool wantsPtxas = command.runsPtxas();
  command.program = program;
  if (wantsPtxas != command.runsPtxas())
    command.program.replace_filename(wantsPtxas ? "ptxas" : "nvcc");
  return command;
}

bool isOlder(const Toolkit &a, const Toolkit &b) {
  return StringRef(a.version).compare_numeric(b.version) < 0;
}

Toolkit identifyToolkit(const fs::path &program) {
  const Outcome outcome = run({.words = {program, "--version"}, .limits = {.seconds = 10}});
  const StringRef version = StringRef(outcome.output).split(", V").second.take_while([](char c) {
    return llvm::isDigit(c) || c == '.';
  });
  return {program, (version.empty() ? unknownVersion : version).str()};
}

std::vector<Toolkit> findToolkits() {
  std::vector<Toolkit> found;
  std::set<std::string> seen;
  for (const fs::path &place : likelyPlaces()) {
    const auto nvcc = programAt(place, "nvcc");
    if (!nvcc || !seen.insert(*nvcc).second)
      continue;
    try {
      if (Toolkit toolkit = identifyToolkit(*nvcc);
          toolkit.version != unknownVersion && seen.insert(toolkit.version).second)
        found.push_back(std::move(toolkit));
    } catch (const Error &) { // NOLINT(bugprone-empty-catch): built for another processor, so of no use here.
    }
  }
  llvm::stable_sort(found, isOlder);
  return found;
}

Toolkit chooseToolkit(const std::string &wanted) {
  if (llvm::VersionTuple version; version.tryParse(wanted)) {
    const auto program =
        isFile(wanted) ? findProgram(resolved(fs::absolute(wanted))) : programAt(wanted, "nvcc");
    if (!program)
      throw Error("no toolkit at {}: it is not nvcc and holds no bin/nvcc", wanted);
    return identifyToolkit(*program);
  }
  const std::vector<Toolkit> all = findToolkits();
  for (const Toolkit &toolkit : llvm::reverse(all))
    if ((toolkit.version + ".").starts_with(wanted + "."))
      return toolkit;
  const std::string versions =
      llvm::join(llvm::map_range(all, [](const Toolkit &t) { return t.version; }), ", ");
  throw Error("CUDA {0} is not installed (found: {1}); `cushrink toolkits install {0}` gets it", wanted,
              all.empty() ? "none" : versions);
}

Toolkit bindToolkit(Command &command, const std::string &wanted) {
  if (!wanted.empty()) {
    const Toolkit toolkit = chooseToolkit(wanted);
    command = toolkit.adopt(command);
    return toolkit;
  }
  auto program = findProgram(command.program, command.folder);
  if (program && isCacheFront(*program))
    program = realProgramInPath(program->filename());
  if (!program && command.program.has_parent_path())
    throw Error("cannot run {}: there is no such program; --toolkit picks another", command.program);
  if (!program) {
    const std::vector<Toolkit> all =
        namesCompiler(command.program.string()) ? findToolkits() : std::vector<Toolkit>();
    if (all.empty())
      throw Error("{} is not in PATH; `cushrink toolkits install 13.0` gets a toolkit", command.program);
    command = all.back().adopt(command);
    return all.back();
  }
  const bool linksToCompiler = namesCompiler(resolved(*program).string());
  command.program = linksToCompiler ? resolved(*program) : *program;
  return identifyToolkit(command.program);
}

fs::path ownToolkitFolder() {
  const std::string data = environmentValue("XDG_DATA_HOME");
  return (data.empty() ? fs::path(environmentValue("HOME")) / ".local/share" : fs::path(data)) /
         "cushrink/toolkits";
}

} // namespace cushrink
