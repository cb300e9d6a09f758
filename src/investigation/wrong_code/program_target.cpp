#include "cushrink/investigation/wrong_code/program_target.h"

#include "cushrink/compiler/compiler.h"
#include "cushrink/compiler/sources/header_search.h"
#include "cushrink/investigation/wrong_code/finding.h"
#include "cushrink/process/gpu.h"
#include "cushrink/reduction/answer.h"
#include "cushrink/reduction/validity.h"
#include "cushrink/system/error.h"

namespace cushrink {
namespace {

class WrongCodeOracle : public Oracle {
public:
  WrongCodeOracle(Differential differential, Ending ending)
      : differential_(std::move(differential)), ending_(ending) {}

  Answer test(const std::string &text, const Runner &runner) override {
    const Comparison comparison = differential_.compare(text, runner);
    return answerOf(comparison.compiled, text,
                    comparison.finding == Comparison::Finding::Differs &&
                        comparison.actual.ending == ending_);
  }

private:
  Differential differential_;
  Ending ending_;
};

class WrongCodeTarget : public Target {
public:
  WrongCodeTarget(const Task &task, Source source, const Differential &differential,
                  const Comparison &original, fs::path sanitizer)
      : Target(
            wrongCodeAgainst(differential.references[0].describe(), differential.command.valueOf("-arch"))),
        runner_(task.runner), source_(std::move(source)), differential_(differential),
        ending_(original.actual.ending), sanitizer_(std::move(sanitizer)) {
    // A candidate that runs much longer than the original has been made endless.
    constexpr double leastSeconds = 5, margin = 10;
    differential_.runLimits.seconds =
        std::min(task.conditions.limits.seconds, leastSeconds + margin * original.runSeconds);
  }

  /// The second runs compute-sanitizer in every test.
  std::size_t forms() const override { return sanitizer_.empty() ? 1 : 2; }
  bool needsWholeProgram() const override { return true; }

  std::optional<Setup> setup(const Approach &approach) const override {
    Setup setup{source_, differential_.command, languageFor(source_.text, differential_.command, runner_)};
    setup.oracle = std::make_unique<ValidityOracle>(
        std::make_unique<WrongCodeOracle>(differentialFor(setup.command, approach.form > 0), ending_),
        setup.language,
        /*slow=*/true);
    return setup;
  }

  bool survives(const Repro &repro, bool /*quickly*/, const Runner &runner) const override {
    return WrongCodeOracle(differentialFor(repro.command, false), ending_).test(repro.text, runner).verdict ==
           Verdict::Same;
  }

  Verification verify(const Repro &repro, const Approach & /*approach*/) const override {
    return verificationOf(differentialFor(repro.command, true).compare(repro.text, runner_), bug->failure());
  }

private:
  Differential differentialFor(const Command &command, bool sanitised) const {
    Differential differential = differential_;
    differential.command = command;
    differential.sanitizer = sanitised ? sanitizer_ : fs::path();
    return differential;
  }

  Runner runner_;
  Source source_;
  Differential differential_;
  Ending ending_;
  fs::path sanitizer_;
};

} // namespace

std::unique_ptr<Target> wrongCodeTarget(const Task &task, std::vector<Reference> references,
                                        const ProgramRun &how) {
  if (!isOneOf(task.command.mode(), {"", "-link"}) || task.command.inputs.size() != 1 ||
      task.command.sources().empty())
    throw Error("without a GPU launch to replay, --wrong-code needs a command that builds a whole program "
                "from one source file, such as `nvcc -o app main.cu`");
  Source source = withUsersHeaders(task.command.inputs.front(), task);
  const bool usesGpu =
      containsAny(source.text, {"<<<", "cudaLaunch", "cudaMalloc", "thrust::device", "cub::Device"});
  if (usesGpu && findGpu().empty())
    throw Error("--wrong-code runs the program, which needs a GPU, and this machine has none");
  Differential differential{reproCommandOf(task.command),
                            std::move(references),
                            {task.conditions.limits},
                            task.conditions.limits,
                            {},
                            how};
  const Comparison original = differential.compare(source.text, task.runner);
  if (original.finding == Comparison::Finding::Agrees)
    return nullptr;
  if (original.finding == Comparison::Finding::DoesNotBuild)
    throw Error("the program does not build; if the compiler fails, leave out --wrong-code:\n{}",
                shortened(original.remark, mostQuotedOutput));
  if (original.finding != Comparison::Finding::Differs)
    throw Error("cannot judge the program: {}", original.remark);

  return std::make_unique<WrongCodeTarget>(task, std::move(source), differential, original,
                                           usesGpu ? findSanitizer(task.toolkit.program) : fs::path());
}

} // namespace cushrink
