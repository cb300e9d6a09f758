#include "cushrink/investigation/wrong_code/verdict/cures.h"

#include "cushrink/investigation/wrong_code/code/kernel.h"
#include "cushrink/process/shell.h"

namespace cushrink {
namespace {

std::string wayToUse(const Toolkit &toolkit, Maker maker, unsigned device) {
  constexpr unsigned blackwell = 100;
  switch (maker) {
  case Maker::Triton:
    return formatted("Set `TRITON_PTXAS{}_PATH={}`, which is ptxas {}",
                     device >= blackwell ? "_BLACKWELL" : "", quoteShell(toolkit.program.string()),
                     toolkit.label());
  case Maker::Nvrtc:
    return formatted("Use the NVRTC of CUDA {}", toolkit.label());
  case Maker::NvJitLink:
    return formatted("Use the nvJitLink of CUDA {}", toolkit.label());
  case Maker::Nvcc:
    return formatted("Build with CUDA {}", toolkit.label());
  default:
    return formatted("Have its PTX assembled by the ptxas of CUDA {}, {}", toolkit.label(), toolkit.program);
  }
}

std::string wayToLower(const std::string &level, Maker maker) {
  switch (maker) {
  case Maker::Triton:
    return formatted("Set `PTXAS_OPTIONS={}`, with an empty `TRITON_CACHE_DIR`", level);
  case Maker::Xla:
    return formatted("Add `--xla_gpu_ptx_compiler_extra_flags={}` to `XLA_FLAGS`", level);
  case Maker::Nvrtc:
  case Maker::NvJitLink:
    return formatted("Add `-Xptxas={}` to the options of {}", level,
                     maker == Maker::Nvrtc ? "NVRTC" : "nvJitLink");
  case Maker::Nvcc:
    return formatted("Add `-Xptxas {}`", level);
  default:
    return formatted("Have its PTX assembled with `{}`", level);
  }
}

} // namespace

Sweep sweepAssemblers(const Task &task, const Bug &bug, const std::string &ptx, const WrongLaunch &wrong,
                      const Builds &builds) {
  return sweep(task, bug, [&](const Command &command, const Runner &runner) -> Observation {
    const Assembler::Built built = Assembler{command}.build(ptx, /*optimises=*/true, runner);
    if (!built.module)
      return {.result = built.seen.result == Result::NoAnswer ? Result::NoAnswer : Result::Unsupported,
              .cause = printable(StringRef(built.seen.output).trim().split('\n').first)};
    Replayer &replayer = *builds.replayer;
    const std::optional<Memory> expected = replayer.run(builds.reference, ownKernelName, wrong.launch);
    for (int turn = 0; expected && turn < builds.tries; ++turn) {
      const Replayed run = replayer.serve(replayer.requestFor(*built.module, ownKernelName, wrong.launch));
      if (run.fate == Fate::DoesNotStart)
        return {.result = Result::Unsupported, .cause = "its code does not start on this driver"};
      if (run.fate != Fate::Ends || compareMemory(run.memory, {*expected}, builds.reference.hasFloats,
                                                  builds.fate == Fate::Ends ? &wrong.difference : nullptr)
                                        .first)
        return {.result = Result::Fails, .failure = bug.failure()};
    }
    return {.result = expected ? Result::Compiles : Result::NoAnswer};
  });
}

std::vector<Workaround> curesIn(const Sweep &sweep, const Toolkit &own, Maker maker, unsigned device) {
  std::vector<Workaround> cures;
  const auto add = [&](Workaround::Type type, std::string description) {
    cures.push_back(
        {.type = type, .description = std::move(description), .verified = true, .onSavedLaunch = true});
  };
  const Cell *nearest = nullptr;
  for (const Cell &cell : sweep.toolkits)
    if (cell.result == CellResult::Compiles && (nearest == nullptr || isOlder(nearest->toolkit, own)))
      nearest = &cell;
  if (nearest != nullptr)
    add(Workaround::Type::Toolkit, wayToUse(nearest->toolkit, maker, device));
  for (const Cell &cell : sweep.flags)
    if (const std::string level = cell.variation.label(); cell.result == CellResult::Compiles &&
                                                          level.starts_with("-O") &&
                                                          cell.toolkit.version == own.version) {
      add(Workaround::Type::LowerOptimisation, wayToLower(level, maker));
      cures.back().flags = maker == Maker::Nvcc ? Words{"-Xptxas", level} : Words();
      break;
    }
  return cures;
}

} // namespace cushrink
