#include "cushrink/investigation/wrong_code/triton_repro/target.h"

#include "cushrink/compiler/triton/triton.h"
#include "cushrink/investigation/wrong_code/code/kernel.h"
#include "cushrink/investigation/wrong_code/code/variants.h"
#include "cushrink/investigation/wrong_code/ptx_repro/launch_file.h"
#include "cushrink/process/shell.h"
#include "cushrink/reduction/answer.h"
#include "cushrink/reduction/validity.h"

#include <llvm/ADT/Sequence.h>

namespace cushrink {
namespace {

/// The names of the kernel's parameters that a launch passes.
Words passedParametersOf(StringRef text) {
  static const Regex entry(R"((\w+)=["'](?!constexpr))");
  Words names;
  StringRef rest = text.rsplit("signature=").second.split(')').first;
  for (auto found = entry.search(rest); !found.empty(); found = entry.search(rest)) {
    names.push_back(found[1].str());
    rest = rest.drop_front(found[0].end() - rest.begin());
  }
  return names;
}

/// The launch with the parameters that are `kept` of `all`, and then those that Triton adds. Empty if one is
/// new.
std::optional<Launch> withParameters(const Launch &whole, const Words &all, const Words &kept) {
  std::vector<std::size_t> numbers;
  for (const std::string &name : kept)
    numbers.push_back(llvm::find(all, name) - all.begin());
  if (llvm::is_contained(numbers, all.size()) || all.size() > whole.offsets.size())
    return std::nullopt;
  llvm::append_range(numbers, llvm::seq(all.size(), whole.offsets.size()));
  return withParameters(whole, numbers);
}

std::string scriptThatCompares(const Command &command, StringRef kernel, int tries) {
  const ScriptCall call = command.compiler->scriptCall(command);
  return formatted(R"sh(#!/bin/sh
# Builds repro.py with and without ptxas's optimiser, and exits with 1 while the two builds differ.
here=$(CDPATH='' cd -- "$(dirname -- "$0")" && pwd) || exit 2
{0}work=$(mktemp -d) || exit 2
trap 'rm -rf "$work"' EXIT
cd "$work" && cp "$here/repro.py" . || exit 2
"${{CC:-cc}" "$here/repro_driver.c" -o driver -ldl || exit 2
export TRITON_DEFAULT_FP_FUSION=0 # Otherwise the two builds may also round differently.
env TRITON_CACHE_DIR="$work/actual" {1} || exit 2
env TRITON_CACHE_DIR="$work/expected" DISABLE_PTXAS_OPT=1 {1} || exit 2
./driver "$here/repro_input.txt" expected/*/*.cubin actual/*/*.cubin {2} {3}
)sh",
                   call.finding, call.line, tries, quoteShell(kernel));
}

} // namespace

class TritonTarget::LaunchOracle : public Oracle {
public:
  explicit LaunchOracle(const TritonTarget &target) : target_(target) {}

  Answer test(const std::string &text, const Runner &runner) override {
    const Compiled made = target_.compiled(target_.form_.command, text, runner);
    const auto trial = made.ptx.empty() ? std::nullopt : target_.ptx_.trialOf(made.ptx, made.launch, runner);
    return answerOf(made.seen, text, trial && trial->builds.fate == target_.accusation_.builds.fate);
  }

private:
  const TritonTarget &target_;
};

TritonTarget::TritonTarget(Task task, const PtxTarget &ptx, const Accusation &accusation)
    : Target(ptx.bug->failure()), task_(std::move(task)), ptx_(ptx), accusation_(accusation),
      form_(tritonTactics().form(0, task_, {}).value_or(Form())) {}

TritonTarget::Compiled TritonTarget::compiled(const Command &command, const std::string &text,
                                              const Runner &runner) const {
  const ScratchFolder folder;
  Command exact = placeIn(folder, command, text);
  exact.setVariable("TRITON_DEFAULT_FP_FUSION", "0");
  Compiled result{compile(exact, {.limits = task_.conditions.limits, .oneOfMany = true}, runner).observation};
  std::map<std::string, fs::path> made = filesMadeByTriton(folder.path());
  const std::optional<Launch> launch = withParameters(
      accusation_.wrong.launch, passedParametersOf(form_.source.text), passedParametersOf(text));
  if (result.seen.result != Result::Compiles || !made.contains(".json") || !launch)
    return result;
  const Json metadata = readJson(made[".json"]);
  constexpr unsigned warpThreads = 32;
  result.kernel = metadata.at("name");
  result.launch = *launch;
  result.launch.kernel = ownKernelName;
  result.launch.sharedBytes = metadata.at("shared");
  result.launch.block = {warpThreads * metadata.at("num_warps").get<unsigned>(), 1, 1};
  result.ptx =
      withExactArithmetic(kernelAlone(readFile(made[".ptx"]), result.kernel).value_or(Source())).text;
  return result;
}

std::optional<Setup> TritonTarget::setup(const Approach & /*approach*/) const {
  return Setup{
      form_.source, form_.command, form_.language, /*preprocessed=*/false,
      std::make_unique<ValidityOracle>(std::make_unique<LaunchOracle>(*this), form_.language, /*slow=*/true)};
}

bool TritonTarget::survives(const Repro &repro, bool /*quickly*/, const Runner &runner) const {
  const Compiled made = compiled(repro.command, repro.text, runner);
  return !made.ptx.empty() && ptx_.trialOf(made.ptx, made.launch, runner);
}

Verification TritonTarget::verify(const Repro &repro, const Approach & /*approach*/) const {
  const Runner &runner = task_.runner;
  const Compiled made = compiled(repro.command, repro.text, runner);
  const auto trial = made.ptx.empty() ? std::nullopt : ptx_.smallestTrialOf(made.ptx, made.launch);
  if (!trial)
    return {};
  const NamedTexts launching = filesThatLaunch(trial->wrong.launch);
  files_ = {{"repro_input.txt", launching.front().second},
            {"repro_python.sh", scriptThatCompares(repro.command, made.kernel, trial->builds.tries)}};
  const ScratchFolder folder;
  writeFile(folder / "repro.py", repro.text);
  for (const auto &[name, bytes] : llvm::concat<const NamedTexts::value_type>(launching, files_))
    writeFile(folder / name, bytes);
  return ptx_.verificationOf(*trial, Invocation{{"/bin/sh", "repro_python.sh"},
                                                folder.path(),
                                                {"PYTHON=" + repro.command.program.string()},
                                                {.bytes = UINT64_MAX}});
}

} // namespace cushrink
