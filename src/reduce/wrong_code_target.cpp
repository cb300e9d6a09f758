#include "cushrink/reduce/wrong_code_target.h"

#include "cushrink/failure/signature.h"
#include "cushrink/reduce/flatten.h"
#include "cushrink/reduce/validity.h"
#include "cushrink/system/error.h"

namespace cushrink {
namespace {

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
