#include "cushrink/investigation/wrong_code/shadow/run.h"

#include "cushrink/capture/build.h"
#include "cushrink/capture/protocol.h"
#include "cushrink/compiler/ptxas/ptxas.h"
#include "cushrink/compiler/toolkit/toolkit.h"
#include "cushrink/investigation/wrong_code/shadow/kernel_code.h"
#include "cushrink/process/embedded.h"
#include "cushrink/process/message.h"
#include "cushrink/process/shell.h"
#include "cushrink/system/log.h"

CUSHRINK_EMBED(shadowLibrary, CUSHRINK_SHADOW_LIBRARY)

namespace cushrink {
namespace {

template <class Value> Value storedIn(const fs::path &file) {
  const std::string stored = tryReadFile(file).value_or("");
  std::string_view bytes = stored;
  return decodeMessage<Value>(bytes).value_or(Value());
}

shadowing::Tally tallyIn(const fs::path &folder) {
  shadowing::Tally tally = {};
  tryReadFile(folder / "tally").value_or("").copy(reinterpret_cast<char *>(&tally), sizeof tally);
  return tally;
}

/// A cubin from a framework's cache would come without the compile that has its PTX.
Words emptyCaches(const fs::path &session, const fs::path &scratch, bool rebuilds) {
  Words caches = {"CUPY_CACHE_DIR", "NUMBA_CACHE_DIR"};
  // Triton's cubins hold their PTX, unless they have no line information.
  if (!isOneOf(environmentValue("TRITON_DISABLE_LINE_INFO"), {"", "0"}))
    llvm::append_range(caches, Words{"TRITON_CACHE_DIR", "TORCHINDUCTOR_CACHE_DIR"});
  if (rebuilds)
    caches.emplace_back("TORCH_EXTENSIONS_DIR");
  Words settings = {
      "JAX_ENABLE_COMPILATION_CACHE=false",
      formatted("XLA_FLAGS={} --xla_dump_to={}", environmentValue("XLA_FLAGS"), session / watching::keptPtx)};
  for (const std::string &cache : caches)
    settings.push_back(formatted("{}={}", cache, scratch / cache));
  return settings;
}

void furnish(const fs::path &session, const Program &program, const shadowing::Settings &settings) {
  writeFile(session / shadowing::settingsFile, encodeMessage(settings));
  for (const char *folder : {shadowing::kernelsFolder, shadowing::imagesFolder})
    fs::create_directory(session / folder);
  std::string installed;
  for (const Toolkit &toolkit : findToolkits(ptxasCompiler()))
    installed += formatted("{} {}\n", toolkit.release(), toolkit.program);
  writeFile(session / assemblersFile, installed);
  for (const auto &[module, call] : program.modules) {
    const fs::path file = session / watching::keptPtx / (digestOf(module) + ".nvcc.ptx");
    writeFile(file, module);
    writeFile(file.string() + ".call", joinShell(call));
  }
  for (const auto &[folder, modules] :
       {std::pair(referencesFolder, &program.references), {twinsFolder, &program.twins}})
    for (const auto [number, module] : llvm::enumerate(*modules))
      writeFile(session / folder / formatted("{,6}", number), module);
}

} // namespace

ShadowedRun::ShadowedRun(const Program &program, const shadowing::Settings &settings, bool rebuilds,
                         const Runner &runner)
    : session({.records = scratch / "records", .keepsPtx = true}) {
  static const std::string library = unpackLibrary("shadow", shadowLibraryBytes());
  furnish(session.folder(), program, settings);
  session.observeDriver(library);
  const fs::path folders = session.folder() / shadowing::kernelsFolder;
  Invocation invocation = program.invocation;
  llvm::append_range(invocation.environment, emptyCaches(session.folder(), scratch.path(), rebuilds));
  if (program.isUsers) {
    double sinceShown = 0;
    outcome = runUnderWatch(invocation, session, program.echoes, runner, [&](double waited) {
      if ((sinceShown += waited) < 1)
        return;
      sinceShown = 0;
      std::size_t launches = 0;
      std::size_t compared = 0;
      for (const fs::path &folder : entriesOf(folders)) {
        const shadowing::Tally tally = tallyIn(folder);
        launches += tally.launches;
        compared += tally.compared;
      }
      if (launches > 0)
        log::progress(formatted("  Launches: {:N} so far, {:N} compared", launches, compared));
    });
  } else {
    llvm::append_range(invocation.environment, session.environment());
    outcome = runner.run(invocation);
  }
  for (const fs::path &folder : entriesOf(folders)) {
    Kernel kernel{storedIn<shadowing::Request>(folder / "request"), tallyIn(folder),
                  tryReadFile(folder / shadowing::reasonFile).value_or("")};
    for (const fs::path &file : entriesOf(folder))
      if (file.extension() == shadowing::launchSuffix)
        kernel.suspects.push_back(file);
    if (kernel.tally.launches > 0)
      kernels.push_back(std::move(kernel));
  }
}

Launch readLaunch(const fs::path &file) {
  auto launch = storedIn<Launch>(file);
  for (Region &region : launch.regions)
    region.name = plainNameOf(region.name);
  return launch;
}

} // namespace cushrink
