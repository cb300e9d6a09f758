#include "cushrink/investigation/wrong_code/gpu/recording.h"

#include "cushrink/capture/session.h"
#include "cushrink/process/embedded.h"

CUSHRINK_EMBED(recorder, CUSHRINK_RECORDER)

namespace cushrink {

LaunchRecording recordLaunches(Invocation program, const std::vector<Module> &modules, const Runner &runner) {
  static const std::string library = unpackLibrary("recorder", recorderBytes());
  LaunchRecording recording;
  std::string kernels;
  std::string variables;
  for (const Module &module : modules) {
    kernels += llvm::join(module.kernels, "\n") + "\n";
    variables += llvm::join(llvm::make_second_range(module.variables), "\n") + "\n";
  }
  writeFile(recording.folder / "kernels", kernels);
  writeFile(recording.folder / "variables", variables);
  const Session session({.records = recording.folder.path()});
  session.observeDriver(library);
  llvm::append_range(program.environment, session.environment());
  program.environment.push_back("CUSHRINK_LAUNCHES=" + recording.folder.path().string());
  recording.outcome = runner.run(program);
  for (const fs::path &file : entriesOf(recording.folder.path()))
    if (file.extension() == ".launch")
      recording.files.push_back(file);
  llvm::sort(recording.files, [](const fs::path &a, const fs::path &b) {
    return StringRef(a.native()).compare_numeric(b.native()) < 0;
  });
  const std::string unsaved = tryReadFile(recording.folder / "unsaved").value_or("");
  for (const StringRef line : linesOf(unsaved))
    recording.unsaved.push_back(line.str());
  return recording;
}

Launch readLaunch(const fs::path &file) {
  const std::string stored = readFile(file);
  std::string_view bytes = stored;
  Launch launch = decodeMessage<Launch>(bytes).value_or(Launch());
  for (Region &region : launch.regions)
    region.name = plainNameOf(region.name);
  return launch;
}

} // namespace cushrink
