#include "cushrink/compiler/toolkit/install.h"

#include "cushrink/compiler/toolkit/places.h"
#include "cushrink/system/error.h"
#include "cushrink/system/log.h"
#include "cushrink/system/regex.h"

#include <llvm/ADT/ScopeExit.h>
#include <llvm/Support/VersionTuple.h>

#include <sys/utsname.h>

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
  // The solver explains itself in a tree of all that it has tried.
  if (containsAny(reasons.empty() ? output : StringRef(reasons), {"does not exist", "nothing provides"}))
    throw Error("cannot {}: conda-forge does not have all of its parts", purpose);
  throw Error("{} could not {}:\n{}", installer.filename(), purpose,
              (reasons.empty() ? output : StringRef(reasons)).take_back(quotedBytes).trim());
}

std::string processor() {
  utsname system = {};
  uname(&system);
  return system.machine;
}

/// Stands beside a prefix while it is being filled: a conda prefix cannot be built elsewhere and moved.
fs::path markerOf(const fs::path &prefix) { return prefix.string() + ".unfinished"; }

bool isComplete(const fs::path &prefix) { return isFolder(prefix / "bin") && !isFile(markerOf(prefix)); }

/// Makes the prefix, or adds to a complete one, which is then kept whatever happens.
void create(const fs::path &prefix, const Words &packages, const std::string &name, const Runner &runner) {
  bool keeps = isComplete(prefix);
  if (!keeps && !isFile(markerOf(prefix)) && !entriesOf(prefix).empty())
    throw Error("{} is in the way of {}, and cushrink did not make it; move it", prefix, name);
  fs::create_directories(prefix.parent_path());
  const Descriptor lock = tryLock(markerOf(prefix));
  if (!lock)
    throw Error("another cushrink is installing {}", name);
  std::error_code ignored;
  const llvm::scope_exit tidy([&] {
    if (!keeps)
      fs::remove_all(prefix, ignored);
    fs::remove(markerOf(prefix), ignored);
  });
  if (!keeps)
    fs::remove_all(prefix, ignored);
  Words words = {keeps ? "install" : "create", "-y", "-p", prefix};
  llvm::append_range(words, packages);
  askInstaller(words, "install " + name, runner);
  keeps = true;
}

/// The parts of a patch release have numbers of their own, which its metapackages give.
Words pinsOf(const std::string &release, const Runner &runner) {
  static const Regex pin(R"(^(cuda-nvcc|cuda-nvrtc|libnvjitlink) ([\d.]*\d))");
  Words pins;
  for (const char *package : {"cuda-compiler", "cuda-libraries"})
    for (const Json flat =
             askInstaller({"search", formatted("{}=={}", package, release)}, "find CUDA " + release, runner)
                 .flatten();
         const auto &[key, value] : flat.items())
      if (const auto found = pin.search(value.is_string() ? value.get_ref<const std::string &>() : key);
          !found.empty())
        pins.push_back(formatted("{}{}={}", found[1], found[1] == "cuda-nvcc" ? "-impl" : "", found[2]));
  if (pins.empty())
    throw Error("conda-forge has no CUDA {}", release);
  return pins;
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

fs::path spareHostCompiler() {
  return ownToolkitFolder() / "host-gcc/bin" / (processor() + "-conda-linux-gnu-g++");
}

Toolkit installToolkit(const std::string &release, const Runner &runner) {
  llvm::VersionTuple version;
  if (version.tryParse(release) || !version.getMinor() || version.getBuild())
    throw Error("'{}' is not a CUDA release; name one such as 12.4 or 12.6.2, or `all`", release);
  const fs::path prefix = ownToolkitFolder() / release;
  // The first release installed no libraries.
  if (!isComplete(prefix) || programsAt(prefix, "lib/libnvrtc.so*").empty()) {
    log::info("Installing CUDA {} from conda-forge into {}. NVIDIA's licence applies: "
              "https://docs.nvidia.com/cuda/eula/",
              release, prefix);
    const std::string minor = Toolkit{{}, release}.release();
    Words packages = {"cuda-nvcc-impl=" + minor,
                      "cuda-version=" + minor,
                      "cuda-cudart-dev",
                      "cuda-cccl",
                      "cuda-nvrtc",
                      "libnvjitlink"};
    if (version.getSubminor())
      llvm::append_range(packages, pinsOf(release, runner));
    create(prefix, packages, "CUDA " + release, runner);
  }
  // CUDA 12.0 takes no later GCC, and 12.x not the `math.h` of glibc 2.41.
  if (const fs::path host = spareHostCompiler().parent_path().parent_path(); !isComplete(host)) {
    log::info("Installing GCC 12, for toolkits that refuse a newer one");
    const std::string platform = processor() == "x86_64" ? "linux-64" : "linux-" + processor();
    create(host, {formatted("gxx_impl_{}=12", platform), formatted("sysroot_{}=2.28", platform)}, "GCC 12",
           runner);
  }
  return identifyToolkit(defaultCompiler(), prefix / "bin/nvcc");
}

} // namespace cushrink
