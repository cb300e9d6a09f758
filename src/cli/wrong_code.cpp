#include "wrong_code.h"

#include "cushrink/process/shell.h"
#include "cushrink/system/error.h"
#include "cushrink/system/log.h"
#include "cushrink/target/launch/launch_target.h"
#include "cushrink/target/wrong_code_target.h"

namespace cushrink {
namespace {

/// None if the user names none.
std::vector<Reference> referencesOf(const Options &options) {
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

} // namespace

WrongCodeJob::WrongCodeJob(const Options &options, const Task &task, Report &report)
    : options_(options), task_(task), report_(report), given_(referencesOf(options)),
      how_{splitShell(options.runArguments), task.command.folder} {
  if (!isOneOf(task.command.mode(), {"", "-link"}))
    throw Error("--wrong-code needs a command that builds a whole program, such as `nvcc -o app main.cu`");
  report.gpu = findGpu();
  report.hostCompiler = task.command.compiler->hostCompilerOf(task.command, task.runner);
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
  report_.references = std::move(references);
  report_.explanation.workarounds.clear();
  for (const Reference &reference : report_.references)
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
  const std::vector<Reference> references = search_ && search_->wrong ? report_.references
                                            : given_.empty()          ? defaultReferences()
                                                                      : given_;
  std::unique_ptr<Target> target = wrongCodeTarget(task_, references, how_);
  if (target)
    setReferences(references);
  report_.run = options_.runArguments.empty() ? ProgramRun() : how_;
  return target;
}

void WrongCodeJob::judgeWhole() {
  if (search_ && (search_->wrong || search_->sawAll || search_->behavesAlike))
    return;
  if (const std::unique_ptr<Target> target = wholeTarget())
    report_.original = {.result = Result::Fails, .failure = target->bug->failure()};
}

std::unique_ptr<Target> WrongCodeJob::target() {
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

void WrongCodeJob::explain(const Bug &bug, const Reduction &reduction) {
  if (replays_ && report_.wrongLaunch->stage == "ptxas")
    if (const Compile ptx = Replay(reduction.repro.command.with({"-ptx"}))
                                .runWhole(reduction.repro.text, task_.conditions, task_.runner);
        isFile(ptx.kept / "output"))
      report_.attachments.emplace_back("repro.ptx", readFile(ptx.kept / "output"));
  if (options_.noSweep)
    return;
  const Trial byReplay = [&](const Command &command, const Runner &runner) {
    const ProgramCode code(command, task_.conditions, runner);
    return code.compiled.observation.result != Result::Compiles || search_->isRightIn(code)
               ? code.compiled.observation
               : Observation{.result = Result::Fails, .failure = bug.failure()};
  };
  explainWrongCode(task_, bug, reduction, replays_ ? ProgramRun() : how_,
                   replays_ ? byReplay : runningTrial(task_, bug, report_.references.front(), how_),
                   !options_.anonymize, report_.explanation);
}

} // namespace cushrink
