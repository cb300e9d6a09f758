#include "cushrink/investigation/wrong_code/launch/device_builds.h"

#include "cushrink/investigation/wrong_code/code/access_watch.h"
#include "cushrink/investigation/wrong_code/code/assembler.h"
#include "cushrink/investigation/wrong_code/code/instrument.h"
#include "cushrink/investigation/wrong_code/code/kernel.h"
#include "cushrink/investigation/wrong_code/launch/program.h"
#include "cushrink/system/log.h"

namespace cushrink {
namespace {

/// The kernel that a program launches by this name; empty if that is not plain.
std::string launchedKernel(const Module &module, StringRef name) {
  const auto squeezed = [](StringRef text) { return replaceAll(replaceAll(text, " ", ""), "\n", ""); };
  const StringRef base = name.split('<').first.rtrim();
  Words alike;
  for (const std::string &kernel : module.kernels) {
    if (squeezed(signatureOf(kernel).first) == squeezed(name))
      return kernel;
    if (base.substr(base.rfind(':') + 1).ltrim() == baseNameOf(kernel))
      alike.push_back(kernel);
  }
  return alike.size() == 1 ? alike.front() : "";
}

} // namespace

DeviceBuilds::DeviceBuilds(const Command &command, const std::vector<Reference> &references,
                           const SharedLanguage &language, const Task &task, Replayer &replayer,
                           bool takesFaults)
    : ptxas_(command.program.parent_path() / "ptxas"), compilers_(references.size() + 1),
      conditions_{task.conditions.limits}, replayer_(replayer), elsewhere_(task.runner),
      takesFaults_(takesFaults) {
  task.runner.forEach(compilers_.size(), [&](std::size_t at) {
    compilers_[at] =
        deviceCompilerFor(at == 0 ? command : references[at - 1].applyTo(command), language, task.runner);
  });
}

DeviceBuilds::Built DeviceBuilds::build(std::size_t build, const std::string &text, const Launch *saved,
                                        const Runner &runner) const {
  const std::optional<Replayable> program = saved != nullptr ? Replayable{text, *saved} : replayableOf(text);
  if (!program)
    return {{{.result = Result::OrdinaryError}}};
  Built built{compilers_[build](program->text, conditions_, runner), std::nullopt, program->launch};
  if (built.code.seen.result != Result::Compiles)
    return built;
  const Module module(built.code.cubin, built.code.ptx);
  const Words kernels = saved != nullptr ? module.kernelsLike(saved->kernel)
                                         : Words{launchedKernel(module, program->launch.kernel)};
  if (kernels.empty() || kernels.front().empty())
    return built;
  built.launch.kernel = kernels.front();
  // Pointers to the variables are compared as if each lay at such an address in every build.
  constexpr int spacing = 40;
  for (const auto &[name, symbol] : module.variables)
    if (saved == nullptr && name != parametersVariable)
      built.launch.regions.push_back({name, (built.launch.regions.size() + 1) << spacing});
  built.module = module;
  return built;
}

std::optional<Memory> DeviceBuilds::run(const Built &built, const Built &like) const {
  return built.module ? replayer_.run(*built.module, built.launch.kernel, like.launch) : std::nullopt;
}

std::optional<std::size_t> DeviceBuilds::notesUnderGuards(const Built &built, const Runner &runner) const {
  // Other contexts take turns on the GPU while a guarded thread's clock runs.
  constexpr double seconds = 0.2;
  const std::string &ptx = built.code.ptx;
  const AccessWatch watch = withAccessWatch(withGuards(ptx, built.launch, seconds), built.launch);
  const auto module = assemblerOf(ptxas_, targetOf(ptx)).build(watch.ptx, /*optimises=*/false, runner).module;
  std::optional<Memory> memory =
      module ? replayer_.run(*module, built.launch.kernel, readingNotes(built.launch)) : std::nullopt;
  const auto noted = memory ? watch.takeNotesFrom(*memory) : std::nullopt;
  return noted ? std::optional(noted->size()) : std::nullopt;
}

bool DeviceBuilds::passesGuards(const Built &built, const Runner &runner) const {
  // Each compile names the registers anew, so the accesses can only be counted.
  const std::optional<std::size_t> notes = notesUnderGuards(built, runner);
  return notes && *notes <= mostNotes_;
}

void DeviceBuilds::guardFrom(const std::string &program, const Runner &runner) const {
  const Built built = build(0, program, nullptr, runner);
  const std::optional<std::size_t> notes = built.module ? notesUnderGuards(built, runner) : std::nullopt;
  mostNotes_ = notes.value_or(0);
  guards_ = notes.has_value();
  log::detail("Candidates run {} guards", guards_ ? "with" : "without");
}

DeviceBuilds::Compared DeviceBuilds::compare(const std::string &text, const Launch *saved, bool thorough,
                                             const Runner &runner, const Difference *only) const {
  // Most small candidates do not compile, and those need no reference.
  constexpr std::size_t mostCheapBytes = 500'000;
  std::vector<Built> builds(thorough ? compilers_.size() : 2);
  const std::size_t atOnce = thorough || text.size() > mostCheapBytes ? builds.size() : 1;
  runner.forEach(atOnce, [&](std::size_t at) { builds[at] = build(at, text, saved, runner); });
  Compared compared{std::move(builds.front())};
  const Built &own = compared.actual;
  const Replayed actual =
      own.module && !runner.isCancelled() && (saved != nullptr || !guards_ || passesGuards(own, runner))
          ? replayer_.serve(replayer_.requestFor(*own.module, own.launch.kernel, own.launch))
          : Replayed();
  compared.faults = takesFaults_ && actual.fate == Fate::Faults;
  std::vector<Memory> expected;
  for (std::size_t at = 1; (compared.faults || actual.fate == Fate::Ends) && at < builds.size() &&
                           (at == 1 || compared.difference);
       ++at) {
    const Built reference = at < atOnce ? std::move(builds[at]) : build(at, text, saved, runner);
    if (reference.code.seen.result == Result::NoAnswer)
      compared.actual.code.seen = reference.code.seen;
    for (int turn = 0; turn < (thorough ? 2 : 1); ++turn) {
      std::optional<Memory> memory =
          turn == 0 ? run(reference, own)
                    : elsewhere_.run(*reference.module, reference.launch.kernel, own.launch);
      if (!memory)
        return {std::move(compared.actual)};
      expected.push_back(std::move(*memory));
    }
    compared.difference = compared.faults
                              ? Difference()
                              : compareMemory(actual.memory, expected, own.module->hasFloats, only).first;
    compared.expected = expected.front();
  }
  return compared;
}

} // namespace cushrink
