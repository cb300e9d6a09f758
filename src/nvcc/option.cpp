#include "cushrink/nvcc/option.h"

#include <array>

namespace cushrink {
namespace {

/// `Glued` values may also follow the name directly, as in `-O3`.
enum class Value : std::uint8_t { None, Separate, Glued };

struct Known {
  StringRef name;
  StringRef longName;
  Value value;
  Role role = Role::Other;
};

using enum Value;
using enum Role;

/// Every option that takes a value, and those without one whose role matters.
constexpr auto knownOptions = std::to_array<Known>({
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
    {"-t", "--threads", Glued, Output},
    {"-jobserver", "--jobserver", None, Output},
    {"-run", "--run", None, Output},
    {"-run-args", "--run-args", Separate, Output},
    {"-I", "--include-path", Glued, Include},
    {"-isystem", "--system-include", Glued, Include},
    {"-include", "--pre-include", Separate, Include},
    {"-D", "--define-macro", Glued, Macro},
    {"-U", "--undefine-macro", Glued, Macro},
    {"-arch", "--gpu-architecture", Separate, Architecture},
    {"-arch", "--gpu-name", Separate, Architecture},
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
    {"-O", "--optimize", Glued},
    {"-O", "--opt-level", Glued},
    {"-l", "--library", Glued},
    {"-L", "--library-path", Glued},
    {"-m", "--machine", Glued},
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
    {"-e", "--entry", Separate},
    {"-maxrregcount", "--maxrregcount", Separate},
    {"-maxntid", "--maxntid", Separate},
    {"-minnctapersm", "--minnctapersm", Separate},
    {"-dlcm", "--def-load-cache", Separate},
    {"-dscm", "--def-store-cache", Separate},
    {"-regUsageLevel", "--register-usage-level", Separate},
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
});

/// Whether `-t4` is `-t 4`, as against an option such as `-tused` that merely starts alike.
bool isGluedValue(const Known &known, StringRef rest) {
  if (isOneOf(known.name, {"-t", "-m", "-O"}))
    return llvm::all_of(rest, llvm::isDigit);
  return known.name != "-o" || containsAny(rest, {".", "/"});
}

} // namespace

Arguments parseArguments(const Words &words) {
  Arguments parsed;
  for (std::size_t at = 0; at < words.size(); ++at) {
    const StringRef word = words[at];
    if (!word.starts_with("-") || word.size() == 1) {
      parsed.inputs.push_back(words[at]);
      continue;
    }
    Option option{.name = words[at], .words = {words[at]}};
    const auto [name, value] = word.split('=');
    const auto *known =
        llvm::find_if(knownOptions, [&](const Known &k) { return isOneOf(name, {k.name, k.longName}); });
    if (known != knownOptions.end()) {
      option.value = value;
      if (known->value != None && !word.contains('=') && at + 1 < words.size())
        option.words.push_back(option.value = words[++at]);
    } else {
      known = llvm::find_if(knownOptions, [&](const Known &k) {
        return k.value == Glued && word.starts_with(k.name) &&
               isGluedValue(k, word.drop_front(k.name.size()));
      });
      if (known != knownOptions.end())
        option.value = word.drop_front(known->name.size());
    }
    if (known != knownOptions.end()) {
      option.name = known->name;
      option.role = known->role;
    }
    parsed.options.push_back(option);
  }
  return parsed;
}

} // namespace cushrink
