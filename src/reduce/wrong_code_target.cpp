#include "cushrink/reduce/wrong_code_target.h"

#include "cushrink/failure/signature.h"
#include "cushrink/reduce/flatten.h"
#include "cushrink/reduce/rig.h"
#include "cushrink/reduce/validity.h"
#include "cushrink/system/error.h"
#include "cushrink/system/parallel.h"

namespace cushrink {
namespace {

/// What a run of the program shows.
struct Behaviour {
  Ending ending = Ending::Exited;
  int status = 0;
  std::string output;

  bool operator==(const Behaviour &) const = default;
  std::string describe() const {
    if (ending == Ending::Exited)
      return status == 0 ? output : output + formatted("(exit status {})\n", status);
    return output + (ending == Ending::Signalled ? formatted("(killed by signal {})\n", status)
                                                 : "(does not finish)\n");
  }
};

struct Comparison {
  enum class Finding : std::uint8_t { Differs, Agrees, DoesNotBuild, Unreliable, NoAnswer };
  Finding finding = Finding::Agrees;
  /// Why it does not build or cannot be trusted; else the compiler's warnings.
  std::string remark;
  Behaviour actual;
  Behaviour expected;
  double runSeconds = 0;
  std::string sanitizer;
};

struct Experiment {
  Command command;
  std::vector<Reference> references;
  Conditions conditions;
  Limits runLimits;
  /// Empty to do without.
  fs::path sanitizer;

  Comparison compare(const std::string &text, const std::stop_token &cancel) const;
};

/// One build of the program.
struct Build {
  std::optional<Compile> compile;
  Behaviour behaviour;
  double seconds = 0;

  bool exists() const { return compile && compile->observation.result == Result::Compiles; }
  Outcome launch(const Experiment &experiment, Words before, const std::stop_token &cancel) const {
    const ScratchFolder folder;
    before.push_back(compile->kept / "output");
    return run({before, folder.path(), experiment.command.environment, experiment.runLimits}, cancel);
  }
  Behaviour runAgain(const Experiment &experiment, const std::stop_token &cancel) {
    const Outcome outcome = launch(experiment, {}, cancel);
    seconds = outcome.seconds;
    return {outcome.ending, outcome.status, outcome.output};
  }
};

/// Empty if every tool is content.
std::string sanitise(const Experiment &experiment, const Build &build, const std::stop_token &cancel) {
  Experiment patient = experiment;
  patient.runLimits = experiment.conditions.limits;
  for (const char *tool : {"memcheck", "initcheck", "racecheck"}) {
    const std::string output = build.launch(patient, {experiment.sanitizer, "--tool", tool}, cancel).output;
    if (!containsAny(output, {"ERROR SUMMARY: 0 errors", "SUMMARY: 0 hazards"}))
      return formatted("compute-sanitizer --tool {} reports:\n{}", tool, shortened(output, 2000));
  }
  return "";
}

Comparison Experiment::compare(const std::string &text, const std::stop_token &cancel) const {
  using Finding = Comparison::Finding;
  std::vector<Build> builds(references.size() + 1);
  const auto make = [&](std::size_t index) {
    Build &build = builds[index];
    build.compile =
        Rig(index == 0 ? command : references[index - 1].applyTo(command)).runWhole(text, conditions, cancel);
    if (build.exists())
      build.behaviour = build.runAgain(*this, cancel);
  };
  const auto unbuilt = [&](std::size_t count) -> std::optional<Comparison> {
    for (const Build &build : llvm::ArrayRef(builds).take_front(count))
      if (const Observation &seen = build.compile->observation; !build.exists())
        return seen.result == Result::NoAnswer ? Comparison{Finding::NoAnswer, seen.cause}
                                               : Comparison{Finding::DoesNotBuild, seen.output};
    return std::nullopt;
  };
  // Most candidates are settled by the first two builds.
  forEachIndex(2, 2, make);
  if (auto problem = unbuilt(2))
    return *problem;
  Comparison result{Finding::Agrees, builds[0].compile->observation.output, builds[0].behaviour,
                    builds[1].behaviour, builds[1].seconds};
  if (result.actual == result.expected)
    return result;
  std::array<bool, 2> repeats = {};
  forEachIndex(builds.size(), builds.size(), [&](std::size_t index) {
    if (index < 2)
      repeats.at(index) = builds[index].runAgain(*this, cancel) == builds[index].behaviour;
    else
      make(index);
  });
  if (auto problem = unbuilt(builds.size()))
    return *problem;
  std::string doubt;
  if (result.expected.ending != Ending::Exited)
    doubt = formatted("the build with {} does not exit normally", references[0].describe());
  else if (!repeats[0] || !repeats[1])
    doubt = "the program's output changes from run to run";
  for (std::size_t index = 2; index < builds.size(); ++index)
    if (builds[index].behaviour != result.expected)
      doubt = formatted("the builds with {} and with {} disagree", references[0].describe(),
                        references[index - 1].describe());
  if (doubt.empty() && !sanitizer.empty())
    doubt = sanitise(*this, builds[0], cancel);
  result.finding = doubt.empty() ? Finding::Differs : Finding::Unreliable;
  result.remark = doubt.empty() ? result.remark : doubt;
  return result;
}

class WrongCodeOracle : public Oracle {
public:
  WrongCodeOracle(Experiment experiment, Ending ending)
      : experiment_(std::move(experiment)), ending_(ending) {}

  Answer test(const std::string &text, const std::stop_token &cancel) override {
    const Comparison comparison = experiment_.compare(text, cancel);
    if (comparison.finding == Comparison::Finding::NoAnswer)
      return {Verdict::NoAnswer, comparison.remark};
    const bool same =
        comparison.finding == Comparison::Finding::Differs && comparison.actual.ending == ending_;
    return {same ? Verdict::Same : Verdict::Different, comparison.remark};
  }

private:
  Experiment experiment_;
  Ending ending_;
};

class WrongCodeTarget : public Target {
public:
  WrongCodeTarget(const Task &task, Source source, Experiment experiment, const Comparison &original,
                  fs::path sanitizer)
      : source_(std::move(source)), experiment_(std::move(experiment)), ending_(original.actual.ending),
        sanitizer_(std::move(sanitizer)) {
    experiment_.runLimits.seconds = std::min(task.conditions.limits.seconds, 5 + 10 * original.runSeconds);
    failure_ = {
        .stage = Stage::Runtime, .kind = Kind::WrongCode, .architecture = task.command.valueOf("-arch")};
    failure_.message = formatted("the program's output differs from its output with {}",
                                 experiment_.references[0].describe());
    sign(failure_, std::nullopt);
  }

  const Failure &failure() const override { return failure_; }
  /// The second runs compute-sanitizer in every test.
  std::size_t setups() const override { return sanitizer_.empty() ? 1 : 2; }

  std::optional<Setup> setup(std::size_t index, int /*setbacks*/) override {
    Setup setup{source_, experiment_.command, dialectOf(source_.text, experiment_.command, Stage::Host)};
    setup.oracle = std::make_unique<ValidityOracle>(
        std::make_unique<WrongCodeOracle>(experimentFor(setup.command, index > 0), ending_), setup.dialect,
        /*slow=*/true);
    return setup;
  }

  bool survives(const std::string &text, const Command &command) override {
    return WrongCodeOracle(experimentFor(command, false), ending_).test(text, {}).verdict == Verdict::Same;
  }

  Verification verify(const std::string &text, const Command &command) override {
    const Comparison seen = experimentFor(command, true).compare(text, {});
    const bool same = seen.finding == Comparison::Finding::Differs;
    return {same,
            seen.actual.describe(),
            failure_,
            same ? 2 : 0,
            2,
            seen.expected.describe(),
            sanitizer_.empty() ? "not run" : "memcheck, initcheck and racecheck find nothing"};
  }

private:
  Experiment experimentFor(const Command &command, bool sanitised) const {
    Experiment experiment = experiment_;
    experiment.command = command;
    experiment.sanitizer = sanitised ? sanitizer_ : fs::path();
    return experiment;
  }

  Source source_;
  Experiment experiment_;
  Ending ending_;
  fs::path sanitizer_;
  Failure failure_;
};

} // namespace

Command Reference::applyTo(const Command &command) const {
  return (toolkit ? toolkit->adopt(command) : command).with(flags);
}

std::string Reference::describe() const {
  return StringRef((toolkit ? "CUDA " + toolkit->release() + " " : "") + llvm::join(flags, " ")).trim().str();
}

std::vector<Reference> defaultReferences() { return {{{"-Xptxas", "-O0"}}, {{"-G"}}}; }

std::string findGpu() {
  if (const auto smi = findProgram("nvidia-smi")) {
    const Outcome outcome = run({{*smi, "--query-gpu=name,driver_version", "--format=csv,noheader"}});
    if (outcome.succeeded() && !outcome.output.empty())
      return replaceAll(StringRef(outcome.output).split('\n').first, ", ", ", driver ");
  }
  return fs::exists("/dev/nvidiactl") || fs::exists("/dev/nvhost-gpu") ? "an NVIDIA GPU" : "";
}

std::unique_ptr<Target> wrongCodeTarget(const Task &task, std::vector<Reference> references) {
  if (!isOneOf(task.command.mode(), {"", "-link"}) || task.command.inputs.size() != 1 ||
      task.command.sources().empty())
    throw Error("--wrong-code needs a command that builds a whole program from one source file, such as "
                "`nvcc -o app main.cu`");
  Source source =
      inlineHeaders(task.command.folder / task.command.inputs.front(), task.command, task.toolkit);
  const bool usesGpu =
      containsAny(source.text, {"<<<", "cudaLaunch", "cudaMalloc", "thrust::device", "cub::Device"});
  if (usesGpu && findGpu().empty())
    throw Error("--wrong-code runs the program, which needs a GPU, and this machine has none");
  Experiment experiment{
      reproCommandOf(task), std::move(references), {task.conditions.limits}, task.conditions.limits};
  const Comparison original = experiment.compare(source.text, {});
  if (original.finding == Comparison::Finding::Agrees)
    return nullptr;
  if (original.finding == Comparison::Finding::DoesNotBuild)
    throw Error("the program does not build; if the compiler fails, leave out --wrong-code:\n{}",
                shortened(original.remark, 2000));
  if (original.finding != Comparison::Finding::Differs)
    throw Error("cannot judge the program: {}", original.remark);
  auto sanitizer = findProgram(task.toolkit.program.parent_path() / "compute-sanitizer");
  sanitizer = sanitizer ? sanitizer : findProgram("compute-sanitizer");
  return std::make_unique<WrongCodeTarget>(task, std::move(source), std::move(experiment), original,
                                           usesGpu ? sanitizer.value_or(fs::path()) : fs::path());
}

} // namespace cushrink
