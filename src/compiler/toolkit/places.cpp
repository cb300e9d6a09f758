#include "cushrink/compiler/toolkit/places.h"

#include "cushrink/system/regex.h"

#include <glob.h>

namespace cushrink {
namespace {

std::vector<fs::path> listedIn(const char *variable) { return foldersIn(environmentValue(variable)); }

void addMatches(const std::string &pattern, std::vector<fs::path> &places) {
  glob_t matches = {};
  if (glob(pattern.c_str(), GLOB_BRACE | GLOB_TILDE, nullptr, &matches) == 0)
    places.insert(places.end(), matches.gl_pathv, matches.gl_pathv + matches.gl_pathc);
  globfree(&matches);
}

} // namespace

fs::path ownToolkitFolder() {
  const std::string data = environmentValue("XDG_DATA_HOME");
  return (data.empty() ? fs::path(environmentValue("HOME")) / ".local/share" : fs::path(data)) /
         "cushrink/toolkits";
}

std::vector<fs::path> likelyPlaces() {
  std::vector<fs::path> places;
  for (const fs::path &given : listedIn("CUSHRINK_TOOLKITS")) {
    places.push_back(isFile(given) ? given.parent_path() : given);
    llvm::append_range(places, entriesOf(given));
  }
  llvm::append_range(places, entriesOf(ownToolkitFolder()));
  for (const char *variable : {"PATH", "CUDA_HOME", "CUDA_PATH", "CONDA_PREFIX", "LD_LIBRARY_PATH"})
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
      addMatches(prefix + "/lib/python3*/*-packages/nvidia/{cuda_nvcc,cuda_nvrtc,nvjitlink,cu1*}", places);
  return places;
}

std::vector<fs::path> programsAt(const fs::path &place, StringRef pattern) {
  std::vector<fs::path> found;
  for (const StringRef below : {pattern, pattern.rsplit('/').second})
    addMatches(formatted("{}/{}", Regex::escape(fs::absolute(place).string()), below), found);
  for (fs::path &file : found)
    file = resolved(file);
  llvm::erase_if(found, [](const fs::path &file) {
    return !isFile(file) || isOneOf(file.filename().string(), {"ccache", "sccache"});
  });
  return found;
}

std::vector<fs::path> foldersIn(StringRef list) {
  std::vector<fs::path> folders;
  for (const StringRef folder : llvm::split(list, ':'))
    if (!folder.empty())
      folders.emplace_back(folder.str());
  return folders;
}

} // namespace cushrink
