#include "cushrink/nvcc/install.h"

#include "cushrink/process/run.h"
#include "cushrink/system/error.h"
#include "cushrink/system/log.h"

#include <llvm/ADT/ScopeExit.h>
#include <llvm/Support/VersionTuple.h>

namespace cushrink {
namespace {

fs::path findInstaller() {
  for (const std::string &name :
       Words{"micromamba", environmentValue("MAMBA_EXE"), "mamba", "conda", environmentValue("CONDA_EXE")})
    if (auto program = findProgram(name))
      return *program;
  throw Error("installing a toolkit needs micromamba, mamba or conda in PATH; "
              "see https://mamba.readthedocs.io/en/latest/installation/micromamba-installation.html");
}

} // namespace

Words installableReleases() {
  return {"12.0", "12.1", "12.2", "12.4", "12.6", "12.8", "12.9", "13.0", "13.1", "13.2"};
}

Toolkit installToolkit(const std::string &release) {
  if (llvm::VersionTuple version; version.tryParse(release) || !version.getMinor() || version.getSubminor())
    throw Error("'{}' is not a CUDA release; choose from {} or `all`", release,
                llvm::join(installableReleases(), ", "));
  const fs::path prefix = ownToolkitFolder() / release;
  const fs::path nvcc = prefix / "bin/nvcc";
  // Stands beside the prefix while it is being filled: a conda prefix cannot be built elsewhere and moved.
  const fs::path unfinished = prefix.string() + ".unfinished";
  if (isFile(nvcc) && !isFile(unfinished))
    return identifyToolkit(nvcc);
  const fs::path installer = findInstaller();
  log::info("Installing CUDA {} from conda-forge into {}. NVIDIA's licence applies: "
            "https://docs.nvidia.com/cuda/eula/",
            release, prefix);
  fs::create_directories(ownToolkitFolder());
  const Descriptor lock = tryLock(unfinished);
  if (!lock)
    throw Error("another cushrink is installing CUDA {}", release);
  std::error_code ignored;
  fs::remove_all(prefix, ignored);
  bool installed = false;
  const llvm::scope_exit tidy([&] {
    if (!installed)
      fs::remove_all(prefix, ignored);
    fs::remove(unfinished, ignored);
  });
  const Outcome outcome = run(
      {.words = {installer, "create", "-y", "-q", "-p", prefix, "--override-channels", "-c", "conda-forge",
                 "cuda-nvcc-impl=" + release, "cuda-version=" + release, "cuda-cudart-dev", "cuda-cccl"},
       .limits = {.seconds = 3600, .bytes = 16ULL << 30}});
  installed = outcome.succeeded() && isFile(nvcc);
  if (!installed)
    throw Error("{} could not install CUDA {}:\n{}", installer.filename(), release,
                StringRef(outcome.output).take_back(2000).trim());
  return identifyToolkit(nvcc);
}

} // namespace cushrink
