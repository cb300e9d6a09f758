#include "cushrink/investigation/wrong_code/wrong_code.h"

#include "cushrink/explain/original.h"
#include "cushrink/investigation/wrong_code/launch/launch_target.h"
#include "cushrink/investigation/wrong_code/program_target.h"
#include "cushrink/process/gpu.h"
#include "cushrink/process/shell.h"
#include "cushrink/system/error.h"
#include "cushrink/system/log.h"

namespace cushrink {
namespace {

/// None if the user names none.
std::vector<Reference> referencesOf(const Question &options) {
  const auto toolkit = options.referenceToolkit.empty()
                           ? std::nullopt
                           : std::optional(chooseToolkit(defaultCompiler(), options.referenceToolkit));
  std::vector<Reference> references;
  for (const std::string &flags : options.references)
    references.push_back({splitShell(flags), toolkit});
  if (references.empty() && toolkit)
    references.push_back({{}, toolkit});
  return references;
}

/// Runs what was built, and makes a failure of any behaviour but the `expected`.
Observation judgeRun(const Compile &built, const Command &command, const Task &task, const ProgramRun &how,
                     Failure wrong, const std::string &actual, const std::string &expected) {
  Observation seen = built.observation;
  if (seen.result != Result::Compiles)
    return seen;
  const std::string behaviour =
      behaviourOf(how.of(built, command, task.conditions.limits), task.runner).describe();
  constexpr std::size_t quotedBytes = 60;
  if (behaviour == expected)
    return seen;
  if (behaviour != actual)
    wrong.message = wrong.reason = wrong.signature =
        "another output, " + shortened(StringRef(behaviour).trim(), quotedBytes);
  seen.result = Result::Fails;
  seen.failure = wrong;
  return seen;
}

class WrongCodeJob : public Investigation {
public:
  explicit WrongCodeJob(const Brief &brief);
  bool find(bool reduces) {
    if (reduces)
      target_ = makeTarget();
    else
      judgeWhole();
    if (target_)
      report_.original = {.result = Result::Fails, .failure = target_->bug->failure()};
    return reduces ? target_ != nullptr : report_.original.failure.has_value();
  }
  const Target &target() override { return *target_; }
  void explain(const Bug &bug, const Scope &scope) override;
  std::string scriptLines(const Command &command, const ScriptCall &call) const override;

private:
  std::unique_ptr<Target> makeTarget();
  void judgeWhole();
  void describe(const WrongLaunch &wrong);
  void setReferences(std::vector<Reference> references);
  std::unique_ptr<Target> wholeTarget();

  const Task &task_;
  Report &report_;
  std::vector<Reference> given_;
  std::vector<Reference> references_;
  ProgramRun how_;
  std::optional<LaunchSearch> search_;
  std::unique_ptr<Target> target_;
  bool replays_ = false;
};

WrongCodeJob::WrongCodeJob(const Brief &brief)
    : task_(brief.input.task), report_(brief.report), given_(referencesOf(brief.question)),
      how_{splitShell(brief.question.runArguments), task_.command.folder} {
  const Task &task = task_;
  Report &report = report_;
  brief.startBudget();
  if (!isOneOf(task.command.mode(), {"", "-link"}))
    throw Error("--wrong-code needs a command that builds a whole program, such as `nvcc -o app main.cu`");
  report.gpu = findGpu();
  report.hostCompiler = hostCompilerOf(task.command, task.runner);
  report.original.cause = "No wrong code: the program behaves as its reference build does.";
  if (report.gpu.empty())
    return;
  report.findings = search_.emplace(task, given_, how_).findings;
  if (!search_->usersBug.empty()) {
    report.original = {.result = Result::OrdinaryError,
                       .cause = formatted("The kernel {} has a race or a bad access in the reference build "
                                          "too, so the bug is the program's own. {}",
                                          baseNameOf(search_->wrong->launch.kernel), search_->usersBug)};
    report.findings.clear();
  } else if (search_->wrong) {
    describe(*search_->wrong);
  } else if (search_->sawAll) {
    report.original.cause =
        "No wrong code: each launch leaves the same memory as it does in a reference build.";
  }
}

void WrongCodeJob::setReferences(std::vector<Reference> references) {
  references_ = std::move(references);
  report_.references.clear();
  report_.explanation.workarounds.clear();
  for (const Reference &reference : references_)
    report_.references.push_back(reference.describe());
  for (const Reference &reference : references_)
    report_.explanation.workarounds.push_back(
        {Workaround::Type::LowerOptimisation, formatted("Build with `{}`", reference.describe()), true});
}

void WrongCodeJob::describe(const WrongLaunch &wrong) {
  std::vector<Reference> references;
  for (const std::size_t reference : wrong.references)
    references.push_back(search_->references[reference]);
  setReferences(references);
  const Reference &first = references.front();
  Failure failure{.stage = Stage::Runtime,
                  .kind = Kind::WrongCode,
                  .message =
                      formatted("the program's output differs from its output with {}", first.describe()),
                  .architecture = search_->builds[0]->units[wrong.module].second};
  sign(failure, std::nullopt);
  failure.message =
      formatted("a launch leaves other values in memory than it does with {}", first.describe());
  report_.original = {.result = Result::Fails, .failure = failure};
  const bool samePtx = !first.toolkit && !first.flags.empty() && first.flags.front().starts_with("-Xptxas") &&
                       first.flags.size() <= 2;
  report_.wrongLaunch = {plainNameOf(wrong.launch.kernel), wrong.launch.number, wrong.describe(),
                         samePtx          ? "ptxas"
                         : given_.empty() ? "cicc"
                                          : ""};
  if (samePtx)
    report_.findings.push_back(
        formatted("The fault is in ptxas: the same PTX gives the right result with `{}`.", first.describe()));
  else if (given_.empty())
    report_.findings.emplace_back("The result is wrong with `-Xptxas -O0` too, and right once cicc does not "
                                  "optimise. So the fault is in cicc, unless the kernel has undefined "
                                  "behaviour that compute-sanitizer cannot see, such as signed overflow.");
}

std::unique_ptr<Target> WrongCodeJob::wholeTarget() {
  const std::vector<Reference> references = search_ && search_->wrong ? references_
                                            : given_.empty()          ? defaultReferences()
                                                                      : given_;
  std::unique_ptr<Target> target = wrongCodeTarget(task_, references, how_);
  if (target)
    setReferences(references);

  return target;
}

void WrongCodeJob::judgeWhole() {
  if (search_ && (search_->wrong || search_->sawAll || search_->behavesAlike))
    return;
  if (const std::unique_ptr<Target> target = wholeTarget())
    report_.original = {.result = Result::Fails, .failure = target->bug->failure()};
}

std::unique_ptr<Target> WrongCodeJob::makeTarget() {
  if (search_ && (!search_->usersBug.empty() || search_->behavesAlike))
    return nullptr;
  if (search_ && search_->wrong) {
    log::info("{}", report_.wrongLaunch->sentence());
    if (std::unique_ptr<Target> target = launchTarget(task_, *search_, *report_.original.failure)) {
      replays_ = true;
      return target;
    }
    report_.findings.emplace_back(
        "The launch could not be written as a program of its own, so the whole program was reduced.");
  }
  try {
    return wholeTarget();
  } catch (const Error &error) {
    if (!search_ || (!search_->sawAll && !search_->wrong))
      throw;
    if (search_->wrong)
      throw Error("{} It could not be written as a program of its own, and {}",
                  report_.wrongLaunch->sentence(), error.what());
    return nullptr;
  }
}

void WrongCodeJob::explain(const Bug &bug, const Scope &scope) {
  const Reduction &reduction = *report_.reduction;
  if (replays_ && report_.wrongLaunch->stage == "ptxas")
    if (const Compile ptx = Replay(reduction.repro.command.with({"-ptx"}))
                                .runWhole(reduction.repro.text, task_.conditions, task_.runner);
        isFile(ptx.kept / "output"))
      report_.attachments.emplace_back("repro.ptx", readFile(ptx.kept / "output"));
  if (!scope.sweeps)
    return;
  const TryCommand byReplay = [&](const Command &command, const Runner &runner) {
    const ProgramCode code(command, task_.conditions, runner);
    return code.compiled.observation.result != Result::Compiles || search_->isRightIn(code)
               ? code.compiled.observation
               : Observation{.result = Result::Fails, .failure = bug.failure()};
  };
  const Stopwatch stopwatch;
  Explanation &explanation = report_.explanation;
  const auto describeRun = [&](const Command &command) {
    const Compile built = compile(command, task_.conditions, task_.runner);
    return replays_ ? ""
                    : behaviourOf(how_.of(built, command, task_.conditions.limits), task_.runner).describe();
  };
  const TryCommand byRun = [&, actual = describeRun(task_.command),
                            expected = describeRun(references_.front().applyTo(task_.command))](
                               const Command &command, const Runner &runner) {
    return judgeRun(compile(command, task_.conditions, runner), command, task_, how_, bug.failure(), actual,
                    expected);
  };
  log::info("Sweeping toolkits and flags");
  explanation.sweep = cushrink::sweep(
      task_.withCommand(reduction.repro.command), bug, [&](const Command &command, const Runner &runner) {
        return judgeRun(Replay(command).runWhole(reduction.repro.text, task_.conditions, runner), command,
                        task_, replays_ ? ProgramRun() : how_, bug.failure(), reduction.verification.output,
                        reduction.verification.expectedOutput);
      });
  const std::vector<Workaround> references = std::exchange(explanation.workarounds, {});
  const HasTime always = [] { return true; };
  if (scope.mayQuoteSource)
    lookForPatch(task_, reduction.repro, bug, replays_ ? byReplay : byRun, always, explanation);
  checkOnOriginal(
      task_, reduction.repro, bug, replays_ ? byReplay : byRun, always, [] { return false; }, explanation);
  if (llvm::none_of(explanation.workarounds, std::mem_fn(&Workaround::verified)))
    llvm::append_range(explanation.workarounds, references);
  explanation.seconds = stopwatch.seconds();
}

std::string WrongCodeJob::scriptLines(const Command &command, const ScriptCall &call) const {
  const Reference &reference = references_.front();
  std::string text = linesBeforeCall(command, call);
  if (reference.toolkit)
    text +=
        formatted(": \"${{REFERENCE_NVCC:?set it to the nvcc of CUDA {}}\"\n", reference.toolkit->release());
  text += formatted(
      "{} -o actual || exit\n{} -o expected || exit\n", shellCallOf(command, "\"$NVCC\""),
      shellCallOf(command.with(reference.flags), reference.toolkit ? "\"$REFERENCE_NVCC\"" : "\"$NVCC\""));
  const std::string run = replays_ || report_.anonymous || how_.arguments.empty()
                              ? "\"./$build\""
                              : formatted("(cd {} && \"$work/$build\" {})", quoteShell(how_.folder.string()),
                                          joinShell(how_.arguments));
  return text + "for build in actual expected; do\n  " + run + R"sh( >"$build.txt" 2>&1
  echo "exit status $?" >>"$build.txt"
  echo "$build:"
  cat "$build.txt"
done
cmp -s actual.txt expected.txt
)sh";
}

} // namespace

std::unique_ptr<Investigation> findWrongCode(const Brief &brief) {
  auto investigation = std::make_unique<WrongCodeJob>(brief);
  return investigation->find(brief.reduces) ? std::move(investigation) : nullptr;
}

} // namespace cushrink
