#include "cushrink/investigation/wrong_code/launch/finding.h"

#include "cushrink/compiler/nvcc/steps.h"
#include "cushrink/investigation/wrong_code/gpu/recording.h"
#include "cushrink/system/error.h"
#include "cushrink/system/log.h"
#include "cushrink/system/stopwatch.h"

#include <atomic>
#include <numeric>

namespace cushrink {
namespace {

using Groups = std::vector<std::vector<std::size_t>>;

struct Judgement {
  std::optional<WrongLaunch> wrong;
  bool replayed = false;
  bool hasRounding = false;
};

Judgement judgeLaunch(const LaunchSearch &search, const Groups &groups, const Launch &launch) {
  const auto replayBy = [&](std::size_t build) {
    return search.builds[build]->replay(launch, *search.replayer);
  };
  const auto actual = replayBy(0);
  Judgement judgement;
  if (!actual)
    return judgement;
  const bool rounds = search.builds[0]->modules[actual->module].rounds;
  for (const std::vector<std::size_t> &group : groups) {
    std::vector<Memory> expected;
    std::vector<std::size_t> agreeing;
    Differences found;
    // The first runs twice, which shows what is noise.
    for (std::size_t turn = 0; turn <= group.size() && (expected.empty() || found.first); ++turn) {
      const std::size_t reference = group[turn % group.size()];
      auto run = replayBy(reference + 1);
      if (!run)
        continue;
      judgement.replayed = true;
      expected.push_back(std::move(run->memory));
      if (turn < group.size())
        agreeing.push_back(reference);
      found = compareMemory(actual->memory, expected, rounds);
      judgement.hasRounding = judgement.hasRounding || found.hasRounding;
    }
    if (const auto again = found.first ? replayBy(0) : std::nullopt;
        again && compareMemory(again->memory, expected, rounds, &*found.first).first == found.first) {
      judgement.wrong = {launch, *found.first, agreeing, actual->module};
      break;
    }
  }
  return judgement;
}

} // namespace

ProgramCode::ProgramCode(const Command &command, const Conditions &conditions, const Runner &runner)
    : compiled(compile(command, conditions, runner)) {
  if (compiled.observation.result != Result::Compiles)
    return;
  const bool relocatable = command.valueOf("-rdc") == "true";
  std::map<std::string, std::string> linked;
  std::map<std::string, std::vector<fs::path>> texts;
  for (const Step &step : compiled.steps) {
    const Step *frontEnd = step.stage == Stage::Ptxas ? producerOf(compiled.steps, step, ".ptx") : nullptr;
    const std::string architecture = step.architecture();
    if (frontEnd != nullptr && relocatable) {
      linked[architecture] += readFile(frontEnd->outputFile());
      texts[architecture].emplace_back(frontEnd->inputEndingIn(".ii"));
    } else if (frontEnd != nullptr) {
      modules.emplace_back(step.outputFile(), readFile(frontEnd->outputFile()));
      units.emplace_back(frontEnd->inputEndingIn(".ii"), architecture);
    } else if (step.stage == Stage::Nvlink && texts.contains(architecture)) {
      modules.emplace_back(step.outputFile(), linked[architecture]);
      units.emplace_back(texts[architecture].size() == 1 ? texts[architecture].front() : fs::path(),
                         architecture);
    }
  }
}

std::optional<ProgramCode::Run> ProgramCode::replay(const Launch &launch, Replayer &replayer) const {
  // The newest architecture that loads is the one that the driver chooses.
  for (std::size_t at = modules.size(); at-- > 0;)
    if (const Words kernels = modules[at].kernelsLike(launch.kernel);
        !kernels.empty() && plainNameOf(kernels.front()) == plainNameOf(launch.kernel))
      if (auto memory = replayer.run(modules[at], kernels.front(), launch))
        return Run{at, std::move(*memory)};
  return std::nullopt;
}

std::string WrongLaunch::describe() const {
  const Region &region = launch.regions[difference.region];
  return formatted("the 32-bit word at byte {:N} of {} is {} instead of {}", difference.offset,
                   region.name.empty() ? "an allocation of " + counted(region.bytes.size(), "byte")
                                       : "`" + region.name + "`",
                   difference.actual, difference.expected);
}

LaunchSearch::LaunchSearch(const Task &task, const std::vector<Reference> &given, const ProgramRun &how)
    : references(given), replayer(std::make_unique<Replayer>(task.runner)) {
  Groups groups = {std::vector<std::size_t>(given.size())};
  std::iota(groups[0].begin(), groups[0].end(), 0);
  if (given.empty()) {
    references = defaultReferences();
    references.push_back({{"-Xcicc", "-O0", "-Xptxas", "-O0"}});
    groups = {{0, 1}, {1, 2}};
  }
  log::info("Building the program as given, and in {}", counted(references.size(), "reference build"));
  builds.resize(references.size() + 1);
  task.runner.forEach(builds.size(), [&](std::size_t at) {
    builds[at].emplace(at == 0 ? task.command : references[at - 1].applyTo(task.command), task.conditions,
                       task.runner);
  });
  for (const std::size_t at : {0, 1})
    if (const Observation &seen = builds[at]->compiled.observation; seen.result != Result::Compiles)
      throw Error("the program does not build{}; if the compiler fails, leave out --wrong-code:\n{}",
                  at == 0 ? "" : " with " + references[0].describe(),
                  shortened(seen.output, mostQuotedOutput));

  const LaunchRecording recording = recordLaunches(
      how.of(builds[0]->compiled, task.command, task.conditions.limits), builds[0]->modules, task.runner);
  log::info("Replaying its launches: {} saved", recording.files.size());
  std::vector<Judgement> judgements(recording.files.size());
  const auto first = task.runner.first(judgements.size(), [&](std::size_t at, const Runner &own) {
    if (!own.isCancelled())
      judgements[at] = judgeLaunch(*this, groups, readLaunch(recording.files[at]));
    return judgements[at].wrong.has_value();
  });
  judgements.resize(first ? *first + 1 : judgements.size());
  Words unsaved = recording.unsaved;
  if (!llvm::all_of(judgements, std::mem_fn(&Judgement::replayed)))
    unsaved.emplace_back(llvm::any_of(builds[0]->modules, std::mem_fn(&Module::readsTextures))
                             ? "launches that use textures or surfaces"
                             : "launches that fault, hang or cannot start when replayed alone");
  sawAll = unsaved.empty() && !judgements.empty();
  if (!unsaved.empty())
    findings.push_back(formatted("These could not be judged one by one: {}.", llvm::join(unsaved, "; ")));
  if (llvm::any_of(judgements, std::mem_fn(&Judgement::hasRounding)))
    findings.emplace_back("Some floating-point results differ by rounding, which contraction and fast-math "
                          "allow. They were not counted.");
  if (!first) {
    const auto behaviourBy = [&](std::size_t build) {
      return behaviourOf(how.of(builds[build]->compiled, task.command, task.conditions.limits), task.runner);
    };
    const Behaviour expected = behaviourBy(1);
    behavesAlike = behaviourBy(0) == expected || (sawAll && behaviourBy(1) != expected);
    return;
  }
  wrong = std::move(judgements[*first].wrong);
  constexpr unsigned leastSeconds = 2, margin = 10;
  const Stopwatch stopwatch;
  isRightIn(*builds[wrong->references.front() + 1]);
  replayer->seconds = leastSeconds + static_cast<unsigned>(margin * stopwatch.seconds());
  const std::string name = baseNameOf(wrong->launch.kernel);
  if (const fs::path sanitizer = findSanitizer(task.toolkit); !sanitizer.empty()) {
    log::info("Checking the reference build with compute-sanitizer");
    usersBug = sanitise(
        sanitizer,
        how.of(builds[wrong->references.front() + 1]->compiled, task.command, task.conditions.limits), name,
        task.runner);
  }
}

bool LaunchSearch::isRightIn(const ProgramCode &code) const {
  const auto run = code.replay(wrong->launch, *replayer);
  const auto expected = builds[wrong->references.front() + 1]->replay(wrong->launch, *replayer);
  return run && expected &&
         !compareMemory(run->memory, {expected->memory}, code.modules[run->module].rounds, &wrong->difference)
              .first;
}

} // namespace cushrink
