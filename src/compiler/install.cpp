#include "cushrink/compiler/install.h"

#include "cushrink/compiler/places.h"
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

/// Runs the installer on conda-forge alone, and returns what it says as JSON. Throws with its reasons.
Json askInstaller(Words words, StringRef purpose, const Runner &runner) {
  constexpr Limits ofADownload{.seconds = 3600, .bytes = 16ULL << 30};
  constexpr std::size_t quotedBytes = 2000;
  const fs::path installer = findInstaller();
  words.insert(words.begin(), installer);
  llvm::append_range(words, Words{"--json", "--override-channels", "-c", "conda-forge"});
  const Outcome outcome = runner.runAside({.words = words, .limits = ofADownload});
  const StringRef output = outcome.output;
  Json said =
      Json::parse(output.slice(output.find('{'), output.rfind('}') + 1), nullptr, /*allow_exceptions=*/false);
  if (outcome.succeeded())
    return said;
  std::string reasons;
  for (const char *field : {"solver_problems", "message", "log_history"})
    for (const Json &reason : said.is_object() ? said.value(field, Json()) : Json())
      reasons += (reason.is_object() ? reason.value("message", "") : reason.get<std::string>()) + "\n";
  throw Error("{} could not {}:\n{}", installer.filename(), purpose,
              (reasons.empty() ? output : StringRef(reasons)).take_back(quotedBytes).trim());
}

} // namespace

Words installableReleases(const Runner &runner) {
  const Json found = askInstaller({"search", "cuda-nvcc-impl"}, "list the releases", runner);
  Words releases;
  // conda and mamba nest their answers differently.
  for (const Json flat = found.flatten(); const auto &[key, value] : flat.items())
    if (key.ends_with("/version") && value.is_string())
      releases.push_back(Toolkit{{}, value}.release());
  llvm::sort(releases, [](StringRef a, StringRef b) { return a.compare_numeric(b) < 0; });
  releases.erase(llvm::unique(releases), releases.end());
  return releases;
}

Toolkit installToolkit(const std::string &release, const Runner &runner) {
  if (llvm::VersionTuple version; version.tryParse(release) || !version.getMinor() || version.getSubminor())
    throw Error("'{}' is not a CUDA release; name one such as 12.4, or `all`", release);
  const fs::path prefix = ownToolkitFolder() / release;
  const fs::path nvcc = prefix / "bin/nvcc";
  // Stands beside the prefix while it is being filled: a conda prefix cannot be built elsewhere and moved.
  const fs::path unfinished = prefix.string() + ".unfinished";
  // The first release installed no libraries.
  if (isFile(nvcc) && !isFile(unfinished) && !programsAt(prefix, "lib/libnvrtc.so*").empty())
    return identifyToolkit(defaultCompiler(), nvcc);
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
  askInstaller({"create", "-y", "-p", prefix, "cuda-nvcc-impl=" + release, "cuda-version=" + release,
                "cuda-cudart-dev", "cuda-cccl", "cuda-nvrtc", "libnvjitlink"},
               "install CUDA " + release, runner);
  const Toolkit toolkit = identifyToolkit(defaultCompiler(), nvcc);
  installed = true;
  return toolkit;
}

} // namespace cushrink
