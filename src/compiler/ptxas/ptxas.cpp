#include "cushrink/compiler/ptxas/ptxas.h"

#include "cushrink/compiler/nvcc/nvcc.h"
#include "cushrink/compiler/tactics.h"
#include "cushrink/compiler/toolkit/locator.h"

namespace cushrink {
namespace {

using enum KnownOption::Value;
using enum Role;

constexpr auto ptxasOptions = std::to_array<KnownOption>({
    {"-o", "--output-file", Glued, Output},
    {"-v", "--verbose", None, Output},
    {"-arch", "--gpu-name", Separate, Architecture},
    {"-w", "--disable-warnings", None, Warning},
    {"-Werror", "--warning-as-error", None, Warning},
    {"-c", "--compile-only", None},
    {"-g", "--device-debug", None},
    {"-lineinfo", "--generate-line-info", None},
    {"-O", "--opt-level", Number},
    {"-m", "--machine", Number},
    {"-optf", "--options-file", Separate},
    {"-Ofc", "--Ofast-compile", Separate},
    {"-allow-expensive-optimizations", "--allow-expensive-optimizations", Separate},
    {"-apply-controls", "--apply-controls", Separate},
    {"-dlcm", "--def-load-cache", Separate},
    {"-dscm", "--def-store-cache", Separate},
    {"-flcm", "--force-load-cache", Separate},
    {"-fscm", "--force-store-cache", Separate},
    {"-func-maxrregcount", "--device-function-maxrregcount", Separate},
    {"-device-stack-protector", "--device-stack-protector", Separate},
    {"-e", "--entry", Separate},
    {"-fmad", "--fmad", Separate},
    {"-ias", "--input-as-string", Separate},
    {"-maxntid", "--maxntid", Separate},
    {"-maxrregcount", "--maxrregcount", Separate},
    {"-minnctapersm", "--minnctapersm", Separate},
    {"-pic", "--position-independent-code", Separate},
    {"-regUsageLevel", "--register-usage-level", Separate},
    {"-sanitize", "--sanitize", Separate},
    {"-split-compile", "--split-compile", Separate},
});

class Ptxas : public Compiler {
public:
  // Triton ships a second one as `ptxas-blackwell`.
  Ptxas(const Locator &locator, const Tactics &tactics)
      : Compiler({"ptxas", ptxasOptions, R"(ptxas(?:\.exe|-[^.]*)?)", "bin/ptxas"}, locator, tactics) {}

  SharedLanguage languageOf(const Command & /*command*/) const override { return languageWithSuffix(".ptx"); }

  std::vector<Words> argumentsFor(const fs::path &file) const override {
    if (suffixOf(file) != ".ptx")
      return {};
    const std::string text = readFile(file);
    const StringRef target = StringRef(text).split(".target").second.ltrim().take_while(isWordCharacter);
    const std::string architecture = "-arch=" + (target.empty() ? "sm_90" : target.str());
    return {{architecture}, {architecture, "-O1"}, {architecture, "-O0"}, {architecture, "-g"}};
  }

  Compile compile(const Command &command, const Conditions &conditions, const Runner &runner) const override {
    Compile result;
    Invocation invocation{command.words(), command.folder, command.environment, conditions.limits};
    llvm::append_range(invocation.words, Words{"-o", result.kept / "output"});
    result.observation = conditions.observe(invocation, {Stage::Ptxas}, runner);
    return result;
  }

  Command withoutSourceOptions(const Command &command) const override { return command.without("-e"); }

  ScriptCall scriptCall(const Command &command) const override {
    return {findingNvcc.str() +
                "case $NVCC in */*) PTXAS=${PTXAS:-${NVCC%/*}/ptxas} ;; *) PTXAS=${PTXAS:-ptxas} ;; esac\n",
            "",
            shellCallOf(command, "\"$PTXAS\""),
            {},
            shellCallOf(command, "ptxas")};
  }
};

class PtxasTactics : public Tactics {
public:
  std::vector<std::pair<Command, Failure>> controls(const Command &command,
                                                    const Failure &failure) const override {
    return {{command.with({"-O0"}), failure}};
  }

  std::vector<Variation> variations(const Command & /*command*/, const Failure &failure) const override {
    std::vector<Variation> variations;
    addLevels({}, variations);
    variations.push_back({{"-g"}, {}, Variation::Cost::LowersOptimisation});
    if (failure.stage != Stage::Runtime)
      addArchitectures("-arch=sm_", failure.architecture, variations);
    return variations;
  }
};

} // namespace

std::string withVersionWantedBy(StringRef output, StringRef ptx) {
  static const Regex version(R"((?m)^\s*\.version\s+[\d.]+)");
  const StringRef wanted = between(output.split("Unsupported .version").second, "current version is '", "'");
  return wanted.empty() ? "" : version.replaceAll(ptx, ".version " + wanted.str());
}

const Compiler &ptxasCompiler() {
  static const Locator locator("PTXAS");
  static const PtxasTactics tactics;
  static const Ptxas compiler(locator, tactics);
  return compiler;
}

} // namespace cushrink
