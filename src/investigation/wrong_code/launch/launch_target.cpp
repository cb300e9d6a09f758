#include "cushrink/investigation/wrong_code/launch/launch_target.h"

#include "cushrink/compiler/nvcc/steps.h"
#include "cushrink/investigation/wrong_code/gpu/shrinking.h"
#include "cushrink/investigation/wrong_code/launch/program.h"
#include "cushrink/investigation/wrong_code/launch/values.h"
#include "cushrink/investigation/wrong_code/launch/wrong_program.h"
#include "cushrink/language/cuda/cuda.h"
#include "cushrink/language/cuda/lexer.h"
#include "cushrink/language/ptx/flow.h"
#include "cushrink/language/ptx/ptx.h"
#include "cushrink/reduction/answer.h"
#include "cushrink/reduction/reduction.h"
#include "cushrink/reduction/validity.h"
#include "cushrink/system/log.h"

namespace cushrink {
namespace {

/// Accepts a program whose launch goes wrong or, given a launch, device code that gets that one wrong as
/// before.
class LaunchOracle : public Oracle {
public:
  LaunchOracle(std::shared_ptr<const DeviceBuilds> builds, const WrongLaunch *saved, Check last = nullptr)
      : builds_(std::move(builds)), saved_(saved), last_(std::move(last)) {}

  Answer test(const std::string &text, const Runner &runner) override {
    return ask(text, /*thorough=*/false, runner);
  }

  std::vector<Check> furtherChecks() override {
    std::vector<Check> checks;
    if (saved_ == nullptr)
      checks.emplace_back([this](const std::string &text, const Runner &runner) {
        return ask(text, /*thorough=*/true, runner);
      });
    if (last_)
      checks.push_back(last_);
    return checks;
  }

private:
  Answer ask(const std::string &text, bool thorough, const Runner &runner) const {
    const DeviceBuilds::Compared compared =
        saved_ != nullptr ? builds_->compare(text, &saved_->launch, thorough, runner, &saved_->difference)
                          : builds_->compare(text, nullptr, thorough, runner);
    Answer answer =
        answerOf(compared.actual.code.seen, text,
                 compared.difference && (saved_ == nullptr || compared.difference == saved_->difference));
    // Neither nvcc nor Clang sees what inline assembly leaves unset.
    if (const std::string &ptx = compared.actual.code.ptx; answer.verdict == Verdict::Same) {
      countOf(answer.flaws, Flaw::UninitialisedRead) += ptx::countUnsetReads(ptx);
      // A read that only some path leaves unset must not become one that nothing sets.
      countOf(answer.flaws, Flaw::UndefinedBehaviour) += ptx::countUninitialised(Tokens(ptx, ptxLexer));
    }
    // So that a slice starts from the launch, and the user's own host code goes at once.
    if (saved_ == nullptr)
      answer.line = StringRef(text).take_front(text.rfind("<<<")).count('\n') + 1;
    // These are about `main` touching variables that are managed in the program itself.
    constexpr unsigned firstHostAccess = 20091, lastHostAccess = 20096;
    std::erase_if(answer.warnings,
                  [](unsigned number) { return number >= firstHostAccess && number <= lastHostAccess; });
    return answer;
  }

  std::shared_ptr<const DeviceBuilds> builds_;
  const WrongLaunch *saved_;
  Check last_;
};

class LaunchTarget : public Target {
public:
  /// With `saved` the source is the user's own, and otherwise a program made from one of `tokensBefore`.
  LaunchTarget(LaunchSetting setting, const Failure &failure, Source source, const WrongLaunch *saved,
               std::size_t tokensBefore = 0)
      : Target(failure), setting_(std::move(setting)), source_(std::move(source)), saved_(saved),
        tokensBefore_(tokensBefore) {}

  std::size_t tokensBefore() const override { return tokensBefore_; }

  /// The second builds and sanitises the whole program after each pass.
  std::size_t forms() const override { return saved_ != nullptr ? 1 : 2; }
  bool needsWholeProgram() const override { return true; }

  std::optional<Setup> setup(const Approach &approach) const override {
    Check last;
    if (approach.form > 0)
      last = [this](const std::string &text, const Runner & /*runner*/) {
        Repro repro{text, setting_.command, setting_.language};
        repro.text = completed(repro);
        return Answer{verify(repro, {}).reproduces ? Verdict::Same : Verdict::Different};
      };
    return Setup{
        source_, setting_.command,
        saved_ != nullptr ? setting_.language : withRunTimeValues(setting_.language, setting_.builds), true,
        std::make_unique<ValidityOracle>(std::make_unique<LaunchOracle>(setting_.builds, saved_, last),
                                         setting_.language, /*slow=*/false)};
  }

  bool survives(const Repro &repro, bool /*quickly*/, const Runner &runner) const override {
    return LaunchOracle(setting_.buildsFor(repro.command), saved_).test(repro.text, runner).verdict ==
           Verdict::Same;
  }

  std::string completed(const Repro &repro) const override {
    const DeviceBuilds::Compared compared =
        setting_.builds->compare(repro.text, nullptr, /*thorough=*/true, setting_.task.runner);
    if (!compared.difference)
      return repro.text;
    const std::string program = withRoomFor(compared.actual.launch, repro.text);
    if (compared.faults)
      return setting_.language->format(withCheckForFault(program));
    const std::string &variable = compared.actual.launch.regions[compared.difference->region].name;
    return setting_.language->format(withCheck(program, variable, compared.actual.module->types.at(variable),
                                               compared.expected[compared.difference->region],
                                               compared.difference->offset));
  }

  Verification verify(const Repro &repro, const Approach & /*approach*/) const override {
    if (saved_ != nullptr)
      return {.reproduces = true};
    const Limits &limits = setting_.task.conditions.limits;
    const Differential differential{
        repro.command, setting_.references, {limits}, limits, findSanitizer(setting_.task.toolkit.program)};
    const Comparison seen = differential.compare(repro.text, setting_.task.runner);
    log::detail("{}", shortened(seen.remark, mostQuotedOutput));
    Verification verification = verificationOf(seen, bug->failure());
    verification.reproduces = verification.reproduces && seen.expected.status == 0 && seen.actual.status == 1;
    return verification;
  }

private:
  LaunchSetting setting_;
  Source source_;
  const WrongLaunch *saved_;
  std::size_t tokensBefore_;
};

/// Reduces the user's source on the saved launch until that can be written as a program. Among other things
/// this gives names to lambdas and opens private types.
std::optional<Source> reduceUntilProgram(const LaunchSetting &setting, const Source &source,
                                         const WrongLaunch &wrong, const Failure &failure) {
  struct Found {
    Source program;
  };
  log::info("The kernel cannot be launched from a new `main` yet; reducing it on the saved launch");
  ReductionOptions options{setting.task.runner};
  const auto programOf = [&](const Source &reduced) {
    return wrongProgramForEdited(setting, reduced, wrong);
  };
  options.mostSalvagedTokens = 0;
  std::size_t triedAt = source.text.size();
  options.improved = [&](const Source &smaller, const Command & /*command*/) {
    if (smaller.text.size() > triedAt / 2)
      return;
    triedAt = smaller.text.size();
    if (std::optional<Source> program = programOf(smaller))
      throw Found{std::move(
          *program)}; // NOLINT(bugprone-std-exception-baseclass): it ends the search, and is caught below.
  };
  try {
    return programOf(reduce(LaunchTarget(setting, failure, source, &wrong), options).source);
  } catch (Found &found) {
    return std::move(found.program);
  }
}

} // namespace

std::unique_ptr<Target> launchTarget(const KernelSource &kernel, const std::vector<Reference> &references,
                                     const Accusation &accusation, const Failure &failure) {
  const Task &task = kernel.task;
  if (kernel.texts.empty() || accusation.builds.fate == Fate::Hangs || accusation.isFlaky() ||
      !accusation.wrong.launch.textures.empty())
    return nullptr;
  std::optional<WrongLaunch> arrays;
  LaunchSetting setting{task, *accusation.builds.replayer,
                        reproCommandOf(task.command)
                            .without(Role::Mode)
                            .without(Role::Include)
                            .without(Role::Macro)
                            .without(Role::Warning)
                            .without("-l")
                            .without("-L")
                            .without("-rdc")
                            .with({"-arch=" + kernel.architecture}),
                        references};
  setting.faults = accusation.builds.fate == Fate::Faults;
  if (accusation.code.isInexact())
    setting.command = setting.command.with({"-fmad=false"});

  task.runner.forEach(2, [&](std::size_t job) {
    if (job == 0) {
      WrongLaunch fewer = withFewerThreads(accusation, task.runner);
      shrinkData(fewer, accusation.builds);
      arrays = withWholeArrays(fewer);
      return;
    }
    setting.language = cudaAfter(preprocess(setting.command, Stage::Cicc, "", task.runner),
                                 setting.command.valueOf("-std"), task.runner);
    setting.builds = setting.buildsFor(setting.command);
  });
  if (!arrays)
    return nullptr;
  const WrongLaunch &wrong = *arrays;
  log::info("Writing the launch as a program");
  for (const auto &text : kernel.texts) {
    const Source source = text();
    std::optional<Source> program =
        namesLambda(wrong.launch.kernel)
            ? wrongProgramForEdited(setting, withNamedLambdas(source, *setting.language, task.runner), wrong)
            : wrongProgramFor(setting, source, wrong);
    if (!program &&
        LaunchOracle(setting.builds, &wrong).test(source.text, task.runner).verdict != Verdict::Same)
      continue;
    program = program ? program : reduceUntilProgram(setting, source, wrong, failure);
    if (!program)
      return nullptr;
    setting.builds->guardFrom(program->text, task.runner);
    return std::make_unique<LaunchTarget>(setting, failure, std::move(*program), nullptr,
                                          cudaLexer.count(source.text));
  }
  return nullptr;
}

} // namespace cushrink
