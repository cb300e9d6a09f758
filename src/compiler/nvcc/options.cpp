#include "cushrink/compiler/nvcc/options.h"

#include "cushrink/compiler/command/option_files.h"
#include "cushrink/process/shell.h"
#include "cushrink/system/regex.h"

#include <array>

namespace cushrink {
namespace {

using enum KnownOption::Value;
using enum Role;

constexpr auto knownOptions = std::to_array<KnownOption>({
    {"-c", "--compile", None, Mode},
    {"-dc", "--device-c", None, Mode},
    {"-dw", "--device-w", None, Mode},
    {"-ptx", "--ptx", None, Mode},
    {"-cubin", "--cubin", None, Mode},
    {"-fatbin", "--fatbin", None, Mode},
    {"-optix-ir", "--optix-ir", None, Mode},
    {"-ltoir", "--ltoir", None, Mode},
    {"-cuda", "--cuda", None, Mode},
    {"-dlink", "--device-link", None, Mode},
    {"-link", "--link", None, Mode},
    {"-lib", "--lib", None, Mode},
    {"-E", "--preprocess", None, Mode},
    {"-o", "--output-file", Glued, Output},
    {"-odir", "--output-directory", Separate, Output},
    {"-MD", "--generate-dependencies-with-compile", None, Output},
    {"-MMD", "--generate-nonsystem-dependencies-with-compile", None, Output},
    {"-MP", "--generate-dependency-targets", None, Output},
    {"-MF", "--dependency-output", Glued, Output},
    {"-MT", "--dependency-target-name", Glued, Output},
    {"-keep", "--keep", None, Output},
    {"-save-temps", "--save-temps", None, Output},
    {"-keep-dir", "--keep-dir", Separate, Output},
    {"-objtemp", "--objdir-as-tempdir", None, Output},
    {"-clean", "--clean-targets", None, Output},
    {"-time", "--time", Separate, Output},
    {"-fdevice-time-trace", "--fdevice-time-trace", Separate, Output},
    {"-v", "--verbose", None, Output},
    {"-dryrun", "--dryrun", None, Output},
    {"-t", "--threads", Number, Output},
    {"-jobserver", "--jobserver", None, Output},
    {"-run", "--run", None, Output},
    {"-run-args", "--run-args", Separate, Output},
    {"-I", "--include-path", Glued, Include},
    {"-isystem", "--system-include", Glued, Include},
    {"-include", "--pre-include", Separate, Include},
    {"-D", "--define-macro", Glued, Macro},
    {"-U", "--undefine-macro", Glued, Macro},
    {"-arch", "--gpu-architecture", Separate, Architecture},
    {"-code", "--gpu-code", Separate, Architecture},
    {"-gencode", "--generate-code", Separate, Architecture},
    {"-w", "--disable-warnings", None, Warning},
    {"-Werror", "--Werror", Separate, Warning},
    {"-diag-error", "--diag-error", Separate, Warning},
    {"-diag-suppress", "--diag-suppress", Separate, Warning},
    {"-diag-warn", "--diag-warn", Separate, Warning},
    {"-G", "--device-debug", None},
    {"-lineinfo", "--generate-line-info", None},
    {"-use_fast_math", "--use_fast_math", None},
    {"-O", "--optimize", Number},
    {"-l", "--library", Glued},
    {"-L", "--library-path", Glued},
    {"-m", "--machine", Number},
    {"-x", "--x", Separate},
    {"-std", "--std", Separate},
    {"-optf", "--options-file", Separate},
    {"-ccbin", "--compiler-bindir", Separate},
    {"-arbin", "--archiver-binary", Separate},
    {"-cudart", "--cudart", Separate},
    {"-cudadevrt", "--cudadevrt", Separate},
    {"-ldir", "--libdevice-directory", Separate},
    {"-target-dir", "--target-directory", Separate},
    {"-opt-info", "--optimization-info", Separate},
    {"-Ofc", "--Ofast-compile", Separate},
    {"-dopt", "--dopt", Separate},
    {"-ftemplate-backtrace-limit", "--ftemplate-backtrace-limit", Separate},
    {"-ftemplate-depth", "--ftemplate-depth", Separate},
    {"-Xcompiler", "--compiler-options", Separate},
    {"-Xlinker", "--linker-options", Separate},
    {"-Xarchive", "--archive-options", Separate},
    {"-Xptxas", "--ptxas-options", Separate},
    {"-Xnvlink", "--nvlink-options", Separate},
    {"-Xcicc", "--cicc-options", Separate},
    {"-Xcudafe", "--cudafe-options", Separate},
    {"-Xfatbin", "--fatbin-options", Separate},
    {"-static-global-template-stub", "--static-global-template-stub", Separate},
    {"-device-entity-has-hidden-visibility", "--device-entity-has-hidden-visibility", Separate},
    {"-split-compile", "--split-compile", Separate},
    {"-split-compile-extended", "--split-compile-extended", Separate},
    {"-idp", "--input-drive-prefix", Separate},
    {"-ddp", "--dependency-drive-prefix", Separate},
    {"-dp", "--drive-prefix", Separate},
    {"-rdc", "--relocatable-device-code", Separate},
    {"-e", "--entries", Separate},
    {"-maxrregcount", "--maxrregcount", Separate},
    {"-ftz", "--ftz", Separate},
    {"-prec-div", "--prec-div", Separate},
    {"-prec-sqrt", "--prec-sqrt", Separate},
    {"-fmad", "--fmad", Separate},
    {"-default-stream", "--default-stream", Separate},
    {"-hls", "--host-linker-script", Separate},
    {"-brief-diag", "--brief-diagnostics", Separate},
    {"-jtd", "--jump-table-density", Separate},
    {"-device-stack-protector", "--device-stack-protector", Separate},
    {"-compress-mode", "--compress-mode", Separate},
    {"-frandom-seed", "--frandom-seed", Separate},
    {"-fdevice-sanitize", "--fdevice-sanitize", Separate},
    {"-lto", "--lto", None},
    {"-dlto", "--dlink-time-opt", None},
    {"-M", "--generate-dependencies", None, Mode},
    {"-MM", "--generate-nonsystem-dependencies", None, Mode},
    {"-tilebc", "--tilebc", None, Mode},
    {"-tilecubin", "--tilecubin", None, Mode},
    {"-tilefatbin", "--tilefatbin", None, Mode},
    {"-Xtileiras", "--tileiras-options", Separate},
    {"-Xnvprune", "--nvprune-options", Separate},
    {"-fmax-errors", "--fmax-errors", Separate, Warning},
    {"-sanitize", "--sanitize", Separate},
    {"-dQ", "--version-ident", Separate},
    {"-qpp-config", "--qpp-config", Separate},
    {"-code-ls", "--list-gpu-code", None},
    {"-arch-ls", "--list-gpu-arch", None},
});

Words hiddenFlags(const char *variable, Command &command) {
  std::string flags = environmentValue(variable);
  llvm::erase_if(command.environment, [&](StringRef setting) {
    if (setting.split('=').first == variable)
      flags = setting.split('=').second;
    return setting.split('=').first == variable;
  });
  return splitNvidiaOptions(flags, /*keepsQuotes=*/true);
}

/// Takes out whatever would make the host compiler write beside the user's files.
void dropHostOutputs(Option &option) {
  static const Regex forPreprocessor(R"((?:\\?")?-Wp\\?,-MM?D\\?,[^ "]*(?:\\?")?)");
  if (forPreprocessor.isIn(option.name))
    option.words.clear();
  if (option.name != "-Xcompiler")
    return;
  Words kept;
  const Words given = splitShell(replaceAll(forPreprocessor.replaceAll(option.value, "-MD"), ",", " "));
  for (std::size_t at = 0; at < given.size(); ++at) {
    if (isOneOf(given[at], {"-MF", "-MT", "-MQ"}))
      ++at;
    else if (!startsWithAny(given[at], {"-MD", "-MMD", "-MP", "-MF", "-save-temps"}))
      kept.push_back(given[at]);
  }
  if (kept.size() == given.size())
    return;
  option.value = llvm::join(kept, ",");
  option.words = kept.empty() ? Words() : Words{"-Xcompiler=" + option.value};
}

} // namespace

llvm::ArrayRef<KnownOption> nvccOptions() { return knownOptions; }

Command readNvccArguments(Command command, Words arguments) {
  const Words prepended = hiddenFlags("NVCC_PREPEND_FLAGS", command);
  arguments.insert(arguments.begin(), prepended.begin(), prepended.end());
  llvm::append_range(arguments, hiddenFlags("NVCC_APPEND_FLAGS", command));
  addArguments(arguments, splitNvidiaOptionFile, command);
  llvm::for_each(command.options, dropHostOutputs);
  return command.without([](const Option &option) { return option.words.empty(); });
}

} // namespace cushrink
