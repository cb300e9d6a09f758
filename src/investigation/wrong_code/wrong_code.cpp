#include "cushrink/investigation/wrong_code/wrong_code.h"

#include "cushrink/capture/steps.h"
#include "cushrink/compiler/run/replay.h"
#include "cushrink/explain/original.h"
#include "cushrink/investigation/wrong_code/finding.h"
#include "cushrink/investigation/wrong_code/launch/launch_target.h"
#include "cushrink/investigation/wrong_code/program_target.h"
#include "cushrink/investigation/wrong_code/ptx_repro/launch_file.h"
#include "cushrink/investigation/wrong_code/ptx_repro/target.h"
#include "cushrink/investigation/wrong_code/triton_repro/target.h"
#include "cushrink/investigation/wrong_code/verdict/cures.h"
#include "cushrink/language/ptx/ptx.h"
#include "cushrink/language/ptx/statements.h"
#include "cushrink/process/gpu.h"
#include "cushrink/process/shell.h"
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

/// The instructions of a cubin; empty without a disassembler, or if there are too many to read.
std::string machineCodeOf(const Module &module, const Toolkit &toolkit, const Runner &runner) {
  constexpr std::size_t mostInstructions = 80;
  static const Regex instruction(R"(^\s+/\*[0-9a-f]{4}\*/\s++(?!NOP)(.*?)\s*;)");
  const auto disassembler = findProgram(toolkit.program.parent_path() / "nvdisasm")
                                .value_or(findProgram("nvdisasm").value_or(fs::path()));
  const std::string output =
      disassembler.empty() ? "" : runner.run({{disassembler, "-c", module.cubin}}).output;
  Words lines;
  for (const StringRef line : linesOf(output))
    if (const auto found = instruction.search(line); !found.empty())
      lines.push_back(found[1].str());
  return lines.size() <= mostInstructions ? llvm::join(lines, "\n") : "";
}

/// That of the last instruction that computes: the others only carry values to it and from it.
std::optional<SourceLine> lineThatComputes(const Source &source, const std::vector<SourceLine> &lines) {
  const Tokens tokens(source.text, ptxLexer);
  const std::vector<ptx::Statement> statements = ptx::parse(tokens);
  for (const ptx::Statement &statement : llvm::reverse(statements)) {
    if (!statement.writes || startsWithAny(ptx::opcodeOf(tokens, statement), {"ld", "mov", "cvta"}))
      continue;
    const Origins::Place place = source.origins.at(tokens.span(statement.range).begin);
    for (const SourceLine &line : lines)
      if (line.isUsers && place.file != nullptr && line.file == place.file->name && line.line == place.line)
        return line;
  }
  return std::nullopt;
}

bool isPtx(const Command &command) { return command.inputs.front().ends_with(".ptx"); }

class WrongCodeInvestigation : public Investigation {
public:
  explicit WrongCodeInvestigation(const Brief &brief);
  bool find(bool reduces);

  const Target &target() override { return ptx_ ? *ptx_ : *source_; }
  const Target *nextTarget() override;
  void explain(const Bug &bug, const Scope &scope) override;
  std::string scriptLines(const Command &command, const ScriptCall &call) const override;
  NamedTexts filesBeside(const Command &command, const std::string &text) const override {
    return isPtx(command) ? ptx_->filesFor(text) : NamedTexts();
  }

private:
  const Accusation *accusation() const {
    return finder_ && finder_->search.accusation ? &*finder_->search.accusation : nullptr;
  }
  std::unique_ptr<Target> sourceTarget();
  std::unique_ptr<Target> wholeTarget();
  void explainPtx(const Reduction &reduction, const Bug &bug, bool sweeps);
  void explainSource(const Reduction &reduction, const Bug &bug, const Scope &scope);
  void reducePython();
  KernelSource kernelSource();

  const Task &task_;
  Report &report_;
  std::vector<Reference> references_;
  bool referencesAreGiven_;
  ProgramRun how_;
  std::optional<WrongLaunchFinder> finder_;
  std::unique_ptr<PtxTarget> ptx_;
  std::unique_ptr<Target> source_;
  /// The source is that of one launch, and not the whole program.
  bool replays_ = false;
};

WrongCodeInvestigation::WrongCodeInvestigation(const Brief &brief)
    : task_(brief.input.task), report_(brief.report), references_(referencesOf(brief.question)),
      referencesAreGiven_(!references_.empty()),
      how_{splitShell(brief.question.runArguments), task_.command.folder} {
  const bool isCall = brief.input.program.empty();
  if (isCall && !isOneOf(task_.command.mode(), {"", "-link"}))
    throw Error("--wrong-code needs a command that runs on the GPU, such as `python app.py`, or one that "
                "builds a whole program, such as `nvcc -o app main.cu`");
  if (!isCall && (referencesAreGiven_ || !how_.arguments.empty()))
    throw Error("--reference, --reference-toolkit and --run-args are for a call of nvcc; any other command "
                "runs as it is");
  report_.gpu = findGpu();
  if (!isCall && report_.gpu.empty())
    throw Error("--wrong-code runs the command's kernels, which needs a GPU, and this machine has none");
  report_.hostCompiler = isCall ? hostCompilerOf(task_.command, task_.runner) : "";
  report_.original.cause = "No wrong code: the program behaves as its reference build does.";
  brief.startBudget();
  if (!report_.gpu.empty())
    finder_.emplace(brief, references_, how_);
  if (accusation() != nullptr)
    references_ = finder_->references;
  else if (!referencesAreGiven_)
    references_ = defaultReferences();
}

bool WrongCodeInvestigation::find(bool reduces) {
  if (accusation() == nullptr) {
    // What the program prints can differ through its host code, which only a reference of the user's changes.
    const bool isOpen = !finder_ || (finder_->built && finder_->search.programsBugs.empty() &&
                                     (referencesAreGiven_ || finder_->search.coverage.kernels == 0));
    if (isOpen && (source_ = wholeTarget())) {
      report_.original = {.result = Result::Fails, .failure = source_->bug->failure()};
      report_.verdict.clear();
    }
    return source_ != nullptr;
  }
  if (!reduces)
    return true;
  log::info("{}", report_.anonymous ? "A launch goes wrong" : report_.wrongLaunch->sentence());
  if (finder_->ptxasTask)
    ptx_ = std::make_unique<PtxTarget>(*accusation(), *report_.original.failure, task_.runner);
  else if (!finder_->built)
    throw Error("{} Its PTX cannot be reduced, since no ptxas that is installed here gets it wrong; "
                "`cushrink toolkits install` gets more",
                report_.wrongLaunch->sentence());
  else if (!(source_ = sourceTarget()) && !(source_ = wholeTarget()))
    throw Error("{} It could not be written as a program of its own, and the whole program prints what its "
                "reference build does",
                report_.wrongLaunch->sentence());
  return true;
}

KernelSource WrongCodeInvestigation::kernelSource() {
  if (const ProgramCode::Unit *unit = finder_->wrongUnit())
    return sourceOf(*unit, task_);
  const KernelCode &code = accusation()->code;
  const std::string architecture = targetOf(code.referenceText().text);
  if (const std::optional<Command> nvcc = driverCallBehind(code.kept);
      nvcc && nvcc->compiler == &defaultCompiler())
    return sourceOfNvccCall(
        {*nvcc, identifyToolkit(defaultCompiler(), nvcc->program), task_.conditions, task_.runner},
        architecture);
  if (const auto call =
          code.maker == Maker::Nvrtc && finder_->ptxasTask ? finder_->search.libraryCall() : std::nullopt)
    return sourceOfNvrtcCall(*call, finder_->ptxasTask->command.program, task_, architecture);
  return {task_};
}

std::unique_ptr<Target> WrongCodeInvestigation::sourceTarget() {
  std::unique_ptr<Target> target =
      launchTarget(kernelSource(), references_, *accusation(), *report_.original.failure);
  replays_ = target != nullptr;
  return target;
}

std::unique_ptr<Target> WrongCodeInvestigation::wholeTarget() {
  // With a GPU there may be a multiply and an add to fuse, which either build is free to do.
  const bool holdsRounding = finder_ && !referencesAreGiven_;
  std::unique_ptr<Target> target;
  try {
    target = wrongCodeTarget(holdsRounding ? task_.withCommand(task_.command.with({"-fmad=false"})) : task_,
                             references_, how_);
  } catch (const Error &error) {
    if (!finder_)
      throw;
    report_.findings.push_back(formatted("The whole program was not compared: {}.", error.what()));
  }
  if (!target)
    return nullptr;
  report_.references.clear();
  for (const Reference &reference : references_) {
    report_.references.push_back(reference.describe());
    report_.explanation.workarounds.push_back(
        {Workaround::Type::LowerOptimisation, formatted("Build with `{}`", reference.describe()), true});
  }
  return target;
}

const Target *WrongCodeInvestigation::nextTarget() {
  if (ptx_ && (finder_->built || llvm::is_contained({Maker::Nvcc, Maker::Nvrtc}, accusation()->code.maker))) {
    log::info("The PTX is reduced; going on to the source");
    finder_->search.replayer.seconds = std::max(finder_->search.replayer.seconds.load(), 2.0);
    if ((source_ = sourceTarget()))
      report_.references = {references_.front().describe()};
    else if (!finder_->built && accusation()->code.maker == Maker::Nvcc && accusation()->code.kept.empty())
      report_.findings.emplace_back(
          "To reduce the kernel's CUDA source as well, let the command build it first.");
  }
  return ptx_ ? source_.get() : nullptr;
}

void WrongCodeInvestigation::explain(const Bug &bug, const Scope &scope) {
  const Stopwatch stopwatch;
  const Reduction &reduction = *report_.reduction;
  if (report_.stepReduction)
    explainPtx(*report_.stepReduction, bug, /*sweeps=*/false);
  if (isPtx(reduction.repro.command)) {
    report_.explanation.userLine = lineThatComputes(reduction.source, report_.explanation.lines);
    explainPtx(reduction, bug, scope.sweeps);
    if (accusation()->code.maker == Maker::Triton && !report_.anonymous)
      reducePython();
  } else if (scope.sweeps && !task_.command.inputs.empty()) {
    explainSource(reduction, bug, scope);
  }
  report_.explanation.seconds = stopwatch.seconds();
}

void WrongCodeInvestigation::reducePython() {
  const std::optional<SavedCall> call = finder_->search.libraryCall();
  if (!call) {
    report_.findings.emplace_back("The kernel's compile was not seen, as when it comes from torch.compile's "
                                  "cache, so there is no repro.py.");
    return;
  }
  log::info("Now the kernel's Python");
  const ScratchFolder files;
  const TritonTarget target(task_.withCommand(restoreSnapshot(call->files, call->command, files.path())),
                            *ptx_, *accusation());
  try {
    report_.stepReduction.emplace(reduce(target, {task_.runner})).isCured = nullptr;
    llvm::append_range(report_.attachments, target.files());
  } catch (const Error &) {
    report_.findings.emplace_back(
        "The kernel's Python could not be made to show it on the saved launch, so there is no repro.py.");
  }
}

void WrongCodeInvestigation::explainPtx(const Reduction &reduction, const Bug &bug, bool sweeps) {
  const Repro &repro = reduction.repro;
  const auto trial = ptx_->trialOf(repro.command, repro.text, task_.runner);
  if (!trial)
    return;
  const Task task = finder_->ptxasTask->withCommand(repro.command);
  for (const auto &[name, module] :
       {std::pair("Optimised", &trial->builds.actual), {"At -O0", &trial->builds.reference}})
    if (std::string code = machineCodeOf(*module, task.toolkit, task.runner); !code.empty())
      report_.machineCode.emplace_back(name, std::move(code));
  if (sweeps)
    report_.explanation.sweep = sweepAssemblers(task, bug, repro.text, trial->wrong, trial->builds);
}

void WrongCodeInvestigation::explainSource(const Reduction &reduction, const Bug &bug, const Scope &scope) {
  const TryCommand byReplay = [&](const Command &command, const Runner &runner) {
    const ProgramCode code(command, task_.conditions, runner);
    return code.compiled.observation.result != Result::Compiles || finder_->isRightIn(code)
               ? code.compiled.observation
               : Observation{.result = Result::Fails, .failure = bug.failure()};
  };
  Explanation &explanation = report_.explanation;
  const auto describeRun = [&](const Command &command) {
    return replays_ ? ""
                    : behaviourOf(how_.of(compile(command, task_.conditions, task_.runner), command,
                                          task_.conditions.limits),
                                  task_.runner)
                          .describe();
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
  const std::vector<Workaround> earlier = std::exchange(explanation.workarounds, {});
  const HasTime always = [] { return true; };
  if (scope.mayQuoteSource)
    lookForPatch(task_, reduction.repro, bug, replays_ ? byReplay : byRun, always, explanation);
  checkOnOriginal(
      task_, reduction.repro, bug, replays_ ? byReplay : byRun, always, [] { return false; }, explanation);
  if (llvm::none_of(explanation.workarounds, std::mem_fn(&Workaround::verified)))
    llvm::append_range(explanation.workarounds, earlier);
}

std::string WrongCodeInvestigation::scriptLines(const Command &command, const ScriptCall &call) const {
  if (isPtx(command))
    return linesThatCompare(call, accusation()->builds.tries);
  const Reference &reference = references_.front();
  std::string text = linesBeforeCall(command, call);
  if (reference.toolkit)
    text +=
        formatted(": \"${{REFERENCE_NVCC:?set it to the nvcc of CUDA {}}\"\n", reference.toolkit->release());
  text += formatted("{} -o actual || exit\n{} -o expected || exit\n", shellCallOf(command, "\"$NVCC\""),
                    shellCallOf(Reference{reference.flags}.applyTo(command),
                                reference.toolkit ? "\"$REFERENCE_NVCC\"" : "\"$NVCC\""));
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
  auto investigation = std::make_unique<WrongCodeInvestigation>(brief);
  return investigation->find(brief.reduces) ? std::move(investigation) : nullptr;
}

} // namespace cushrink
