#include "cushrink/investigation/wrong_code/launch/launch_target.h"

#include "cushrink/compiler/nvcc/steps.h"
#include "cushrink/investigation/wrong_code/code/instrument.h"
#include "cushrink/investigation/wrong_code/gpu/shrinking.h"
#include "cushrink/investigation/wrong_code/launch/program.h"
#include "cushrink/investigation/wrong_code/launch/values.h"
#include "cushrink/language/cuda/cuda.h"
#include "cushrink/language/ptx/flow.h"
#include "cushrink/language/ptx/ptx.h"
#include "cushrink/reduction/answer.h"
#include "cushrink/reduction/reduction.h"
#include "cushrink/reduction/validity.h"
#include "cushrink/system/log.h"

namespace cushrink {
namespace {

/// What is the same for every text of one launch.
struct LaunchSetting {
  Task task;
  Replayer &replayer;
  Command command;
  std::vector<Reference> references;
  SharedLanguage language;
  std::shared_ptr<const DeviceBuilds> builds;
  /// The saved launch faults.
  bool faults = false;

  std::shared_ptr<const DeviceBuilds> buildsFor(const Command &other) const {
    return std::make_shared<DeviceBuilds>(other, references, language, task, replayer, faults);
  }
};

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
  /// With `saved` the source is the user's own, and otherwise a program.
  LaunchTarget(LaunchSetting setting, const Failure &failure, Source source, const WrongLaunch *saved)
      : Target(failure), setting_(std::move(setting)), source_(std::move(source)), saved_(saved) {}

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
};

/// The program as one thread, or else as one block, or else as it is; empty if none of these goes wrong.
std::optional<Source> withFewestThreads(const LaunchSetting &setting, const Source &program,
                                        const WrongLaunch &wrong) {
  const Launch &launch = wrong.launch;
  const Runner &runner = setting.task.runner;
  const unsigned threads = launch.block[0] * launch.block[1] * launch.block[2];
  const bool isOneBlock = launch.grid == Launch().grid;
  const auto ifWrong = [&](const Source &source) {
    const DeviceBuilds::Compared compared =
        setting.builds->compare(source.text, nullptr, /*thorough=*/true, runner);
    if (!compared.difference)
      log::detail("The program does not show it. {}",
                  shortened(compared.actual.code.seen.output, mostQuotedOutput));
    return compared.difference ? std::optional(source) : std::nullopt;
  };
  if (threads == 1 && isOneBlock)
    return ifWrong(program);
  const auto isAlike = [&](const std::optional<Difference> &found) {
    return found && found->expected == wrong.difference.expected && found->actual == wrong.difference.actual;
  };
  std::array<DeviceBuilds::Built, 2> builds;
  const std::string single = narrowed(program, launch, {{0, 0, 0}}).text;
  runner.forEach(2,
                 [&](std::size_t at) { builds.at(at) = setting.builds->build(at, single, nullptr, runner); });
  std::vector<Region> &regions = builds[0].launch.regions;
  const auto index =
      llvm::find_if(regions, [](const Region &region) { return region.name == threadVariable; });
  for (unsigned number = 0; number < threads && index != regions.end(); ++number) {
    const std::array thread = {number % launch.block[0], number / launch.block[0] % launch.block[1],
                               number / launch.block[0] / launch.block[1]};
    index->bytes.resize(sizeof thread);
    std::memcpy(index->bytes.data(), thread.data(), sizeof thread);
    const auto actual = setting.builds->run(builds[0], builds[0]);
    const auto expected = actual || setting.faults ? setting.builds->run(builds[1], builds[0]) : std::nullopt;
    // A thread that cannot run alone is likely to be the first of many, and each costs a new context.
    if (!expected)
      break;
    if (!actual || isAlike(compareMemory(*actual, {*expected}, builds[0].module->hasFloats).first))
      return narrowed(program, launch, thread);
  }
  log::detail("No single thread shows it. {}",
              StringRef(builds[0].code.seen.output).take_back(mostQuotedOutput));
  const std::optional<Source> block =
      isOneBlock ? std::nullopt : ifWrong(narrowed(program, launch, std::nullopt));
  return block ? block : ifWrong(program);
}

/// Only what its launch leads to; empty if Clang cannot tell.
std::optional<Source> slicedToLaunch(const Source &program, const Language &language, const Runner &runner) {
  std::optional<DependencyGraph> graph =
      language.parse(program.text, {}, {}, /*withGraph=*/true, runner).graph;
  const Node main = graph ? graph->partAt(program.text.rfind("<<<")) : noNode;
  if (main == noNode)
    return std::nullopt;
  const Tokens tokens(program.text, language.traits.lexer);
  return program.after(
      Slicer(std::move(*graph), tokens).withDeadCode({.roots = {main}}).finish(program.text));
}

/// Empty if the program does not go wrong, as when `main` cannot name the kernel.
std::optional<Source> wrongProgramFor(const LaunchSetting &setting, const Source &source,
                                      const WrongLaunch &wrong) {
  const std::optional<Source> program = programFor(source, wrong.launch);
  if (!program)
    return std::nullopt;
  // With a library in it, each compile of the whole text takes many seconds.
  const std::optional<Source> slice = slicedToLaunch(*program, *setting.language, setting.task.runner);
  const std::optional<Source> sliced = slice ? withFewestThreads(setting, *slice, wrong) : std::nullopt;
  return sliced ? sliced : withFewestThreads(setting, *program, wrong);
}

/// Each thread or element that goes takes its data along, which `main` would otherwise have to set.
WrongLaunch withFewerThreads(const Accusation &accusation, const Runner &runner) {
  WrongLaunch wrong = accusation.wrong;
  const std::string ptx = accusation.code.referenceText().text;
  const Habits habits = habitsOf(ptx);
  if (habits.needsCover)
    return wrong;
  if (accusation.builds.fate == Fate::Ends)
    shrinkCounts(wrong, accusation.builds);
  if (!habits.usesWarps && !habits.cooperates)
    shrinkShape(wrong, &Launch::block, accusation.builds);
  if (const auto tracer = accusation.code.assemblers.front()
                              .build(withUndoLog(ptx, /*reads=*/true), /*optimises=*/false, runner)
                              .module)
    trimMemory(wrong, *tracer, *accusation.builds.replayer);
  return accusation.builds.differenceAt(wrong.launch, wrong.difference) ? wrong : accusation.wrong;
}

/// Reduces the user's source on the saved launch until that can be written as a program. Among other things
/// this gives names to lambdas and opens private types.
std::optional<Source> reduceUntilProgram(const LaunchSetting &setting, const Source &source,
                                         const WrongLaunch &wrong, const Failure &failure) {
  struct Found {
    Source program;
  };
  log::info("The kernel cannot be launched from a new `main` yet; reducing it on the saved launch");
  ReductionOptions options{setting.task.runner};
  // Reduction may have changed the kernel's template arguments.
  const auto programOf = [&](const Source &reduced) {
    WrongLaunch renamed = wrong;
    renamed.launch.kernel =
        setting.builds->build(0, reduced.text, &wrong.launch, setting.task.runner).launch.kernel;
    return wrongProgramFor(setting, reduced, renamed);
  };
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
    std::optional<Source> program = wrongProgramFor(setting, source, wrong);
    if (!program &&
        LaunchOracle(setting.builds, &wrong).test(source.text, task.runner).verdict != Verdict::Same)
      continue;
    program = program ? program : reduceUntilProgram(setting, source, wrong, failure);
    if (!program)
      return nullptr;
    setting.builds->guardFrom(program->text, task.runner);
    return std::make_unique<LaunchTarget>(setting, failure, std::move(*program), nullptr);
  }
  return nullptr;
}

} // namespace cushrink
