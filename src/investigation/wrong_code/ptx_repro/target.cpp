#include "cushrink/investigation/wrong_code/ptx_repro/target.h"

#include "cushrink/investigation/wrong_code/code/instrument.h"
#include "cushrink/investigation/wrong_code/code/kernel.h"
#include "cushrink/investigation/wrong_code/code/variants.h"
#include "cushrink/investigation/wrong_code/ptx_repro/launch_file.h"
#include "cushrink/language/ptx/hazards.h"
#include "cushrink/language/ptx/running.h"
#include "cushrink/reduction/answer.h"
#include "cushrink/reduction/validity.h"
#include "cushrink/system/log.h"

namespace cushrink {
namespace {

bool lacksClearing(const std::string &text) {
  return !StringRef(text).contains(fillingRegister) && habitsOf(text).readsByDescriptor;
}

} // namespace

/// Until a text gives a wrong value, a fault will do if the original had one.
class PtxTarget::RunOracle : public Oracle {
public:
  RunOracle(const PtxTarget &target, Command command, bool sanitises)
      : target_(target), command_(std::move(command)), sanitises_(sanitises) {}

  Answer test(const std::string &text, const Runner &runner) override {
    Allowance needed{.hazards = ptx::hazardsIn(text)};
    if (!allows(needed))
      return {};
    const PtxRun run = target_.run(command_, text, standingOf(text), runner);
    needed.isFatal = run.trial && run.trial->builds.fate != Fate::Ends;
    needed.hazards.insert(run.noted.begin(), run.noted.end());
    Answer answer = answerOf(run.seen, text, run.trial && allows(needed));
    countOf(answer.flaws, Flaw::UndefinedBehaviour) = run.hasNoise ? 1 : 0;
    if (const std::scoped_lock lock(mutex_); answer.verdict == Verdict::Same)
      accepted_[digestOf(text)] = std::move(needed);
    return answer;
  }

  void adopt(const std::string &text, const Answer & /*answer*/, const Runner & /*runner*/) override {
    const std::scoped_lock lock(mutex_);
    adopted_ = accepted_[digestOf(text)];
    if (!adopted_->hazards.empty())
      log::detail("    Its edits may keep: {}",
                  shortened(llvm::join(adopted_->hazards, "; "), mostQuotedOutput));
  }

  std::vector<Check> furtherChecks() override {
    // How threads diverge can make a text go wrong for a while only, and then no edit of it would pass.
    if (!sanitises_ && target_.narrowed_.wrong.launch.isOneThread())
      return {};
    return {[this](const std::string &text, const Runner &runner) {
      const std::optional<PtxTrial> trial = target_.trialOf(command_, text, runner);
      std::string objection = trial ? "" : "It does not go wrong again";
      if (trial && sanitises_)
        objection = sanitiseLaunch(trial->builds.replayer->requestFor(trial->builds.reference, ownKernelName,
                                                                      trial->wrong.launch),
                                   {command_}, runner)
                        .objection;
      if (!objection.empty() && !runner.isCancelled())
        log::detail("    {}", shortened(objection, mostQuotedOutput));
      return Answer{objection.empty() ? Verdict::Same : Verdict::Different};
    }};
  }
  std::vector<Check> promptChecks() override { return {}; }

private:
  /// What a text does that its edits may go on doing.
  struct Allowance {
    bool isFatal = false;
    /// A count would let one edit trade a harmless one, as of threads that store one value, for a race.
    std::set<std::string> hazards;
  };

  bool allows(const Allowance &needed) {
    const std::scoped_lock lock(mutex_);
    return !adopted_ || ((!needed.isFatal || adopted_->isFatal) &&
                         std::ranges::includes(adopted_->hazards, needed.hazards));
  }

  Standing standingOf(const std::string &text) {
    const std::scoped_lock lock(mutex_);
    return !adopted_ || accepted_.contains(digestOf(text)) ? Standing::HasGoneWrong : Standing::New;
  }

  const PtxTarget &target_;
  Command command_;
  bool sanitises_;
  std::mutex mutex_;
  std::map<std::string, Allowance> accepted_;
  std::optional<Allowance> adopted_;
};

PtxTarget::PtxTarget(const Accusation &accusation, const Failure &failure, const Runner &runner)
    : Target(failure), accusation_(accusation),
      command_(accusation.culprit.value_or(Assembler()).ptxas.value_or(Command())), runner_(runner),
      narrowed_(narrowLaunch(accusation, {command_}, runner)),
      tester_(accusation, command_, narrowed_.ptx.text, launchOf(narrowed_.ptx.text, narrowed_.wrong.launch),
              runner) {
  const std::string &text = narrowed_.ptx.text;
  const Launch launch = launchFor(text);
  clears_ = lacksClearing(text);
  clears_ = clears_ && trialOf(command_, text, runner);
  log::detail("The launch is now {} of {}{}",
              counted(std::size_t{launch.grid[0]} * launch.grid[1] * launch.grid[2], "block"),
              counted(std::size_t{launch.block[0]} * launch.block[1] * launch.block[2], "thread"),
              tester_.isGuarded() ? "" : ", without guards");
}

std::string PtxTarget::withClearing(const std::string &text) const {
  return clears_ && lacksClearing(text)
             ? ptxLanguage()->format(withSharedMemoryCleared(text, narrowed_.wrong.launch))
             : text;
}

PtxRun PtxTarget::run(const Command &command, const std::string &text, Standing standing,
                      const Runner &runner) const {
  return tester_.run(command, text, launchFor(text), standing, runner,
                     [this](const std::string &each) { return withClearing(each); });
}

Launch PtxTarget::launchFor(const std::string &text) const {
  if (const std::scoped_lock lock(mutex_); trimmed_.contains(text))
    return trimmed_.at(text);
  return launchOf(text, narrowed_.wrong.launch);
}

std::optional<PtxTrial> PtxTarget::trialOf(const Command &command, const std::string &text,
                                           const Runner &runner) const {
  return run(command, text, Standing::HasGoneWrong, runner).trial;
}

std::optional<Setup> PtxTarget::setup(const Approach &approach) const {
  const auto read = [this](const std::string &text, StringRef variable, const Runner &runner) {
    const Launch launch = launchFor(text);
    const auto module = Assembler{command_}.build(text, /*optimises=*/false, runner).module;
    const auto memory =
        module ? accusation_.builds.replayer->run(*module, ownKernelName, launch) : std::nullopt;
    for (std::size_t at = 0; memory && at < memory->size(); ++at)
      if (launch.regions[at].name == variable)
        return std::string((*memory)[at].begin(), (*memory)[at].end());
    return std::string();
  };
  const Launch &launch = narrowed_.wrong.launch;
  passes::Axes axes;
  for (const auto &[special, shape] : {std::pair("ctaid", launch.grid), {"tid", launch.block}})
    for (const auto [axis, extent] : llvm::zip(StringRef("xyz"), shape))
      if (extent > 1)
        axes.emplace_back(formatted("{}.{}", special, axis), extent);
  const SharedLanguage language = runningPtx({axes, read});
  // A race that a replay does not show would otherwise be found only at the end, and undo all the work.
  const bool sanitises =
      approach.form > 0 || (!launch.isOneThread() && habitsOf(narrowed_.ptx.text).cooperates);
  return Setup{narrowed_.ptx, command_, language, /*preprocessed=*/false,
               std::make_unique<ValidityOracle>(std::make_unique<RunOracle>(*this, command_, sanitises),
                                                language, /*slow=*/true)};
}

bool PtxTarget::survives(const Repro &repro, bool /*quickly*/, const Runner &runner) const {
  return run(repro.command, repro.text, Standing::New, runner).trial.has_value();
}

std::optional<PtxTrial> PtxTarget::shrunk(const Command &command, const std::string &text,
                                          const Launch &launch, bool keepsBlock) const {
  std::optional<PtxTrial> valid = tester_.run(command, text, launch, Standing::HasGoneWrong, runner_).trial;
  if (!valid)
    return valid;
  PtxTrial trial = *valid;
  WrongLaunch &wrong = trial.wrong;
  const auto keepIfValid = [&] {
    if (std::optional<PtxTrial> smaller =
            tester_.run(command, text, wrong.launch, Standing::New, runner_).trial)
      valid = std::move(smaller);
  };
  const Habits habits = habitsOf(text);
  if (const auto tracer = habits.needsCover
                              ? std::nullopt
                              : Assembler{command}.build(withUndoLog(text, true), false, runner_).module)
    trimMemory(wrong, *tracer, *trial.builds.replayer);
  if (!StringRef(text).contains(".extern .shared"))
    wrong.launch.sharedBytes = 0;
  keepIfValid();
  if (trial.builds.fate == Fate::Ends) {
    shrinkShape(wrong, &Launch::grid, trial.builds);
    if (!habits.usesWarps && !habits.cooperates && !keepsBlock)
      shrinkShape(wrong, &Launch::block, trial.builds);
    keepIfValid();
  }
  return valid;
}

std::optional<PtxTrial> PtxTarget::trialOf(const std::string &text, const Launch &launch,
                                           const Runner &runner) const {
  PtxRun seen = tester_.run(command_, text, launch, Standing::New, runner);
  return seen.hasNoise ? std::nullopt : std::move(seen.trial);
}

std::string PtxTarget::completed(const Repro &repro) const {
  const std::string text = withClearing(repro.text);
  if (const std::optional<PtxTrial> trial =
          shrunk(repro.command, text, launchFor(text), /*keepsBlock=*/false)) {
    const std::scoped_lock lock(mutex_);
    trimmed_[text] = trial->wrong.launch;
  }
  return text;
}

NamedTexts PtxTarget::filesFor(const std::string &text) const {
  Launch launch = launchFor(text);
  const Module module({}, text);
  for (Region &region : launch.regions)
    if (!region.name.empty())
      region.name = module.variables.at(region.name);
  return filesThatLaunch(launch);
}

Verification PtxTarget::verify(const Repro &repro, const Approach & /*approach*/) const {
  const std::optional<PtxTrial> trial = trialOf(repro.command, repro.text, runner_);
  if (!trial)
    return {};
  // As its reader will run it, where there is a C compiler.
  const ScratchFolder folder;
  writeFile(folder / "here/repro.ptx", repro.text);
  for (const auto &[name, bytes] : filesFor(repro.text))
    writeFile(folder / "here" / name, bytes);
  const Invocation script{
      {"/bin/sh", "-c",
       linesThatCompare(repro.command.compiler->scriptCall(repro.command), trial->builds.tries)},
      folder.path(),
      {"here=here", "PTXAS=" + repro.command.program.string()},
      {.bytes = UINT64_MAX}};
  Verification verification =
      verificationOf(*trial, findProgram("cc") ? std::optional(script) : std::nullopt);
  if (lacksClearing(repro.text))
    verification.remark =
        "The repro's tensor-core instructions may read shared memory that it has not set. Its "
        "reference gives the same result with that filled in two ways.";
  return verification;
}

Verification PtxTarget::verificationOf(const PtxTrial &trial,
                                       const std::optional<Invocation> &comparing) const {
  const auto &[wrong, builds] = trial;
  Sanitised sanitised;
  Outcome script{.status = 1};
  runner_.forEach(2, [&](std::size_t job) {
    if (job == 0)
      sanitised = sanitiseLaunch(
          trial.builds.replayer->requestFor(trial.builds.reference, ownKernelName, trial.wrong.launch),
          {command_}, runner_);
    else if (comparing)
      script = runner_.run(*comparing);
  });
  log::detail("{}{}", script.output, sanitised.objection);
  const Region *region = builds.fate == Fate::Ends ? &wrong.launch.regions[wrong.difference.region] : nullptr;
  const auto wordIs = [&](std::int32_t value) {
    return formatted("{} + {}: {}\n",
                     region->name.empty() ? formatted("{:x}", region->address) : region->name,
                     wrong.difference.offset, value);
  };
  return {.reproduces = script.ending == Ending::Exited && script.status == 1 && sanitised.objection.empty(),
          .output = region != nullptr             ? wordIs(wrong.difference.actual)
                    : builds.fate == Fate::Faults ? "the kernel faults\n"
                                                  : "the kernel does not end\n",
          .failure = bug->failure(),
          .failedRuns = 1,
          .runs = 1,
          .expectedOutput = region != nullptr ? wordIs(wrong.difference.expected) : "the kernel ends\n",
          .sanitizer = sanitised.summary};
}

} // namespace cushrink
