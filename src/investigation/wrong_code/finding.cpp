#include "cushrink/investigation/wrong_code/finding.h"

#include "cushrink/compiler/ptxas/ptxas.h"
#include "cushrink/failure/identity.h"
#include "cushrink/investigation/wrong_code/code/kernel.h"
#include "cushrink/investigation/wrong_code/verdict/cures.h"
#include "cushrink/investigation/wrong_code/verdict/host_check.h"
#include "cushrink/process/shell.h"
#include "cushrink/system/log.h"

namespace cushrink {
namespace {

constexpr const char *clearsPtxas = "They agree with `ptxas -O0`. That clears ptxas, but not the passes of "
                                    "cicc, Triton or XLA that make the PTX.";

ProgramCode builtOrThrow(const Command &command, StringRef how, const Task &task) {
  ProgramCode code(command, task.conditions, task.runner);
  if (const Observation &seen = code.compiled.observation; seen.result != Result::Compiles)
    throw Error("the program does not build{}; if the compiler fails, leave out --wrong-code:\n{}", how,
                shortened(seen.output, mostQuotedOutput));
  return code;
}

} // namespace

Failure wrongCodeAgainst(StringRef reference, const std::string &architecture) {
  Failure failure{.stage = Stage::Runtime,
                  .kind = Kind::WrongCode,
                  .message = formatted("the program's output differs from its output with {}", reference),
                  .architecture = architecture};
  sign(failure, std::nullopt);
  return failure;
}

WrongLaunchFinder::WrongLaunchFinder(const Brief &brief, const std::vector<Reference> &given,
                                     const ProgramRun &how)
    : search(brief.input.task, brief.question.comparesAll), references{defaultReferences()},
      task_(brief.input.task), report_(brief.report), cleared_(clearsPtxas) {
  if (const Words &words = brief.input.program; !words.empty()) {
    log::info("Running {} as it is, and each kernel beside a build of its PTX that is not optimised",
              report_.anonymous ? "the command" : "`" + joinShell(words) + "`");
    search.run({.invocation = {words}, .isUsers = true, .echoes = !report_.anonymous});
  } else {
    searchBuild(given, how);
  }
  if (search.accusation && !search.accusation->blamesPtxas && given.empty())
    lookForUndefinedBehaviour();
  report_.coverage = search.coverage;
  llvm::append_range(report_.findings, search.findings);
  if (!search.accusation) {
    acquit();
    return;
  }
  accuse();
}

void WrongLaunchFinder::searchBuild(const std::vector<Reference> &given, const ProgramRun &how) {
  log::info("Building the program");
  built = builtOrThrow(task_.command, "", task_);
  Program program{how.of(built->compiled, task_.command, {task_.conditions.limits.seconds, UINT64_MAX})};
  for (const ProgramCode::Unit &unit : built->units)
    program.modules.emplace_back(unit.ptx, unit.ptxas);
  if (!given.empty()) {
    references = given;
    compareWith(program, given.front());
    cleared_ = formatted("They agree with the build with `{}`.", given.front().describe());
    return;
  }
  log::info("Running it, and each kernel beside a build of its PTX that is not optimised");
  search.run(program);
  if (search.accusation || !search.programsBugs.empty())
    return;
  const Report::Coverage first = search.coverage;
  references = {{{"-G"}}, {{"-Xcicc", "-O0", "-Xptxas", "-O0"}}};
  compareWith(program, references.front());
  search.coverage.rounding.insert(first.rounding.begin(), first.rounding.end());
  if (search.accusation || search.coverage.launches >= first.launches) {
    cleared_ = "They agree with the build with `-G`, which clears the optimisers of cicc and ptxas.";
    return;
  }
  cleared_ += formatted(" Of them, {:N} could also be compared with the build with `-G`, and agree.",
                        search.coverage.launches);
  search.coverage = first;
}

void WrongLaunchFinder::compareWith(Program program, const Reference &reference) {
  log::info("Comparing its launches with those of a build with {}", reference.describe());
  const Command exact = task_.command.with({"-fmad=false"});
  const bool mayContract = llvm::any_of(
      built->units, [](const ProgramCode::Unit &unit) { return StringRef(unit.ptx).contains("fma."); });
  std::optional<ProgramCode> trusted;
  task_.runner.forEach(2, [&](std::size_t job) {
    if (job == 0)
      trusted = builtOrThrow(reference.applyTo(exact), " with " + reference.describe(), task_);
    else if (mayContract)
      program.twins = ProgramCode(exact, task_.conditions, task_.runner).modules();
  });
  program.references = trusted->modules();
  if (!program.references.empty())
    search.run(program);
  // Its PTX was run without optimisation, which the build itself may have.
  if (search.accusation && !isRightIn(*trusted)) {
    search.findings.push_back(
        formatted("A launch of `{}` differs from a build that is not optimised, but is no better with `{}`.",
                  baseNameOf(search.accusation->wrong.launch.kernel), reference.describe()));
    search.accusation.reset();
  }
}

const ProgramCode::Unit *WrongLaunchFinder::wrongUnit() {
  const auto run = built && search.accusation
                       ? built->replay(search.accusation->wrong.launch, search.replayer)
                       : std::nullopt;
  return run ? run->unit : nullptr;
}

bool WrongLaunchFinder::isRightIn(const ProgramCode &code) {
  const auto &[wrong, builds] = std::tie(search.accusation->wrong, search.accusation->builds);
  const auto run = code.replay(wrong.launch, search.replayer);
  const auto expected = search.replayer.run(builds.reference, ownKernelName, wrong.launch);
  return run && expected && run->replayed.fate == Fate::Ends &&
         !compareMemory(run->replayed.memory, {*expected}, builds.reference.hasFloats,
                        builds.fate == Fate::Ends ? &wrong.difference : nullptr)
              .first;
}

/// cicc may assume that there is none, and PTX no longer shows it.
void WrongLaunchFinder::lookForUndefinedBehaviour() {
  const Launch &launch = search.accusation->wrong.launch;
  const Habits habits = habitsOf(search.accusation->code.referenceText().text);
  const ProgramCode::Unit *unit = wrongUnit();
  log::info("Only cicc's optimiser makes the difference; running the launch on the host under UBSan");
  const HostCheck check = unit != nullptr && !unit->source.empty()
                              ? checkOnHost(task_.command, unit->source, launch, task_.runner)
                              : HostCheck();
  // One thread after another is not how those that work together run.
  const bool counts = !habits.cooperates && !habits.usesWarps;
  if (!check.objection.empty() && counts) {
    search.programsBugs.push_back(formatted("A launch of `{}` differs from its reference, but it has "
                                            "undefined behaviour. On the host, UBSan reports `{}`.",
                                            baseNameOf(launch.kernel), check.objection));
    search.accusation.reset();
  } else if (check.isClean && counts) {
    report_.findings.emplace_back("On the host, UBSan finds no undefined behaviour in that launch.");
  } else {
    doubt_ = "the kernel has undefined behaviour";
    report_.findings.emplace_back("The kernel could not be run on the host under UBSan, so undefined "
                                  "behaviour such as a signed overflow is not ruled out.");
  }
}

void WrongLaunchFinder::accuse() {
  const Accusation &accusation = *search.accusation;
  const bool blamesPtxas = accusation.blamesPtxas;
  const std::string ptx = accusation.code.twinText().text;
  const std::string reference = built ? references.front().describe() : "-O0";
  Failure failure =
      wrongCodeAgainst(references.front().describe(), targetOf(accusation.code.referenceText().text));
  failure.message = formatted("a launch {} than it does with {}{}",
                              accusation.builds.fate == Fate::Ends ? "leaves other values in memory"
                                                                   : "ends in another way",
                              built ? "" : "ptxas ", reference);
  report_.original = {.result = Result::Fails, .failure = failure};
  report_.references = {reference};
  const Sanitised &sanitised = accusation.sanitised;
  if (doubt_.empty() && !sanitised.isClean && habitsOf(ptx).cooperates)
    doubt_ = "the kernel has a race";
  report_.wrongLaunch = {plainNameOf(accusation.wrong.launch.kernel),
                         accusation.wrong.launch.number,
                         accusation.description,
                         blamesPtxas                  ? "ptxas"
                         : references.front().toolkit ? ""
                                                      : "cicc",
                         doubt_,
                         accusation.isFlaky()};
  report_.findings.push_back(
      formatted("{} The reference gives the same result with unset memory filled in three ways, and with its "
                "threads in another order. compute-sanitizer: {}.",
                blamesPtxas ? "The fault is in ptxas: the same PTX gives the right result at `-O0`."
                            : formatted("The launch is right with `{}`.", reference),
                sanitised.summary));
  if (accusation.code.isInexact())
    report_.findings.emplace_back(
        "Both builds were held to exact arithmetic, so no fused multiply and add has a part in it.");
  if (!blamesPtxas)
    return;
  if (!accusation.culprit) {
    report_.findings.emplace_back(
        "The program's own code shows it, but no ptxas that is installed here does.");
    return;
  }
  const Command &command = *accusation.culprit->ptxas;
  ptxasTask = task_.withCommand(command);
  ptxasTask->toolkit = identifyToolkit(ptxasCompiler(), command.program);
  if (!built) {
    report_.command = command;
    report_.toolkit = ptxasTask->toolkit;
  }
  if (const Maker maker = accusation.code.maker;
      llvm::is_contained({Maker::Nvrtc, Maker::NvJitLink, Maker::Driver}, maker))
    report_.findings.push_back(
        formatted("The program's code was made by the ptxas inside {}; ptxas {} gets it wrong too.",
                  maker == Maker::Nvrtc    ? "NVRTC"
                  : maker == Maker::Driver ? "the driver"
                                           : "nvJitLink",
                  ptxasTask->toolkit.version));
  log::info("Trying each ptxas and each level on the saved launch");
  Explanation &explanation = report_.explanation;
  explanation.sweep = sweepAssemblers(*ptxasTask, Bug(failure), ptx, accusation.wrong, accusation.builds);
  explanation.workarounds =
      curesIn(explanation.sweep, ptxasTask->toolkit, accusation.code.maker, search.device);
}

void WrongLaunchFinder::acquit() {
  const Report::Coverage &coverage = search.coverage;
  Observation &seen = report_.original;
  if (!search.programsBugs.empty())
    seen = {.result = Result::OrdinaryError,
            .cause = "No compiler is at fault. " + llvm::join(search.programsBugs, " ")};
  else if (coverage.launches > 0)
    seen.cause = "No wrong code was found in the launches that were compared. " + cleared_;
  else if (!coverage.missed.empty())
    seen.cause = "Nothing is known: no launch could be compared.";
  else
    seen.cause = formatted("Nothing is known: no launch of a kernel was seen{}.",
                           search.outcome.succeeded()
                               ? ""
                               : formatted(", and the command fails with status {}", search.outcome.status));
  report_.verdict = seen.cause;
}

} // namespace cushrink
