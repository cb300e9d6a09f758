#include "cushrink/investigation/wrong_code/verdict/judge.h"

#include "cushrink/investigation/wrong_code/code/instrument.h"
#include "cushrink/investigation/wrong_code/code/kernel.h"
#include "cushrink/investigation/wrong_code/code/variants.h"
#include "cushrink/system/log.h"

namespace cushrink {
namespace {

constexpr int runsOfEachSide = 3, chancesOfAFlakyLaunch = 30;

class Judge {
public:
  Judge(const Launch &launch, Fate fate, KernelCode code, Replayer &replayer, const Runner &runner)
      : launch_(launch), fate_(fate), code_(std::move(code)), replayer_(replayer), runner_(runner),
        text_(code_.referenceText().text), habits_(habitsOf(text_)) {}

  Judgement judge(const fs::path &image) {
    if (habits_.readsTextures && launch_.textures.empty())
      return {.reason = "it reads a surface, or a texture that is no parameter or has mipmaps, so it cannot "
                        "be replayed to find out why"};
    if (!runReference())
      return {.reason = "its launch could not be replayed to find out why"};
    // The program's own code is the evidence, unless it may round in another way.
    std::optional<Module> actual =
        code_.isInexact() ? code_.assemblers.front().build(code_.twinText().text, true, runner_).module
                          : Module(image, code_.own ? code_.own->text : text_);
    if (!actual)
      return {.reason = "its build with exact arithmetic fails"};
    Builds builds{*actual, *reference_, &replayer_,
                  fate_,   1,           code_.isInexact() ? ownKernelName : launch_.kernel};
    const std::vector<Replayed> runs = runActual(builds);
    const auto wrong = llvm::find_if(runs, [&](const Replayed &run) { return isWrong(run); });
    if (wrong == runs.end())
      return {.reason = "not when its launch runs alone, so other work may have been using its memory"};
    if (std::string excuse = excuseFor(*wrong); !excuse.empty())
      return {.reason = std::move(excuse), .blamesProgram = !habits_.takesTurns};
    WrongLaunch found{launch_, fate_ == Fate::Ends ? compare(*wrong, {expected_}).first.value_or(Difference())
                                                   : Difference()};
    if (!llvm::all_of(runs, [&](const Replayed &run) {
          return run.fate == wrong->fate &&
                 (fate_ != Fate::Ends || compare(run, {expected_}).first == found.difference);
        }))
      builds.tries = chancesOfAFlakyLaunch;
    Accusation accusation{found, builds, code_};
    accusation.description = fate_ == Fate::Ends     ? found.describe(habits_.hasFloats)
                             : fate_ == Fate::Faults ? "it faults"
                                                     : "it does not end";
    accusation.blocks = std::size_t{launch_.grid[0]} * launch_.grid[1] * launch_.grid[2];
    return confirmed(std::move(accusation));
  }

private:
  Differences compare(const Replayed &run, const std::vector<Memory> &expected) const {
    return compareMemory(run.memory, expected, reference_->hasFloats);
  }
  bool isWrong(const Replayed &run) const {
    return run.fate == fate_ && (fate_ != Fate::Ends || compare(run, {expected_}).first);
  }

  bool runReference() {
    for (const Assembler &assembler : code_.assemblers) {
      reference_ = assembler.build(text_, /*optimises=*/false, runner_).module;
      assembler_ = assembler;
      if (!reference_)
        continue;
      // The first run also makes a context.
      const bool ends = replayer_.run(*reference_, ownKernelName, launch_).has_value();
      const Stopwatch stopwatch;
      if (auto memory = ends ? replayer_.run(*reference_, ownKernelName, launch_) : std::nullopt) {
        constexpr double leastSeconds = 1, margin = 10;
        replayer_.seconds = leastSeconds + margin * stopwatch.seconds();
        expected_ = std::move(*memory);
        return true;
      }
    }
    return false;
  }

  std::vector<Replayed> runActual(const Builds &builds) const {
    std::vector<Replayed> runs;
    const auto isOpen = [&] {
      return llvm::none_of(runs, [&](const Replayed &run) { return isWrong(run); });
    };
    // Each fault costs a context.
    const int least = fate_ == Fate::Ends ? runsOfEachSide : 1;
    while (std::ssize(runs) < least || (std::ssize(runs) < chancesOfAFlakyLaunch && isOpen()))
      runs.push_back(replayer_.serve(replayer_.requestFor(builds.actual, builds.kernel, launch_)));
    return runs;
  }

  /// What the reference's own behaviour says against trusting it; empty if nothing.
  std::string excuseFor(const Replayed &wrong) const {
    const auto variants = variantsOf(text_, launch_, assembler_, runner_);
    const auto upsets = [&](const std::optional<Module> &variant) {
      if (!variant)
        return false;
      const Replayed run = replayer_.serve(replayer_.requestFor(*variant, ownKernelName, launch_));
      if (run.fate != Fate::Ends)
        return run.fate != Fate::DoesNotStart;
      const Differences seen = compareMemory(fate_ == Fate::Ends ? wrong.memory : expected_,
                                             {expected_, run.memory}, reference_->hasFloats);
      return habits_.takesTurns || fate_ != Fate::Ends ? seen.hasNoise : seen.differsInNoise;
    };
    for (const std::optional<Module> &variant : {reference_, reference_, variants.back()})
      if (upsets(variant))
        return habits_.takesTurns
                   ? "it uses what atomic operations return, and its results depend on their order"
                   : "it has a race: its results depend on the order in which its threads run";
    if (llvm::any_of(llvm::drop_end(variants), upsets))
      return "it reads a variable, or local or shared memory, that it has not set, and its results depend on "
             "what is there";
    return "";
  }

  Judgement confirmed(Accusation accusation) const {
    WrongLaunch &wrong = accusation.wrong;
    if (fate_ != Fate::Hangs && !launch_.cooperative)
      shrinkShape(wrong, &Launch::grid, accusation.builds);
    if (const auto tracer = habits_.needsCover || fate_ != Fate::Ends
                                ? std::nullopt
                                : assembler_.build(withUndoLog(text_, true), false, runner_).module)
      if (WrongLaunch trimmed = wrong; trimMemory(trimmed, *tracer, replayer_),
                                       accusation.builds.differenceAt(trimmed.launch, trimmed.difference))
        wrong = std::move(trimmed);
    accusation.blamesPtxas = !code_.reference || isRightWithoutPtxasOptimiser(wrong);
    runner_.forEach(2, [&](std::size_t job) {
      if (job == 0)
        accusation.sanitised = sanitiseLaunch(replayer_.requestFor(*reference_, ownKernelName, wrong.launch),
                                              assembler_, runner_);
      else
        accusation.culprit = findCulprit(accusation);
    });
    if (!accusation.sanitised.objection.empty())
      return {.reason =
                  "it has a race or a bad access without optimisation too: " + accusation.sanitised.objection,
              .blamesProgram = true};
    if (accusation.isFlaky() && (habits_.takesTurns || !accusation.sanitised.isClean))
      return {.reason = "its results vary from run to run, and a race could not be ruled out"};
    return {std::move(accusation)};
  }

  bool isRightWithoutPtxasOptimiser(const WrongLaunch &wrong) const {
    const auto own =
        code_.own ? assembler_.build(code_.twinText().text, false, runner_).module : std::nullopt;
    const auto seen = own ? replayer_.run(*own, ownKernelName, wrong.launch) : std::nullopt;
    const auto expected = seen ? replayer_.run(*reference_, ownKernelName, wrong.launch) : std::nullopt;
    return expected && !compareMemory(*seen, {*expected}, reference_->hasFloats,
                                      fate_ == Fate::Ends ? &wrong.difference : nullptr)
                            .first;
  }

  std::optional<Assembler> findCulprit(const Accusation &accusation) const {
    std::vector<Assembler> tried = code_.assemblers;
    // The flags of a call that was not seen are not known.
    for (const Words &flags : std::initializer_list<Words>{{"-O2"}, {"-O1"}})
      if (const auto &first = code_.assemblers.front().ptxas)
        tried.push_back({first->with(flags)});
    llvm::erase_if(tried, [&](const Assembler &assembler) { return !assembler.ptxas || !code_.own; });
    for (const Assembler &assembler : tried) {
      Builds builds = accusation.builds;
      const auto module = assembler.build(code_.twinText().text, /*optimises=*/true, runner_).module;
      builds.actual = module.value_or(builds.reference);
      builds.kernel = ownKernelName;
      if (module && builds.differenceAt(accusation.wrong.launch, accusation.wrong.difference))
        return assembler;
    }
    return std::nullopt;
  }

  const Launch &launch_;
  Fate fate_;
  KernelCode code_;
  Replayer &replayer_;
  const Runner &runner_;
  std::string text_;
  Habits habits_;
  Assembler assembler_;
  std::optional<Module> reference_;
  Memory expected_;
};

} // namespace

std::vector<std::optional<Module>> variantsOf(const std::string &ptx, const Launch &launch,
                                              const Assembler &assembler, const Runner &runner) {
  std::vector<std::optional<Module>> variants(fillings.size() + 1);
  runner.forEach(variants.size(), [&](std::size_t at) {
    const Assembler::Built built = assembler.build(at < fillings.size() ? withFilling(ptx, fillings.at(at))
                                                                        : inAnotherOrder(ptx, launch),
                                                   false, runner);
    if (!built.module)
      log::detail("A variant of the kernel does not assemble: {}",
                  shortened(built.seen.output, mostQuotedOutput));
    variants.at(at) = built.module;
  });
  return variants;
}

Judgement judgeLaunch(const Launch &launch, Fate fate, const fs::path &image, KernelCode code,
                      Replayer &replayer, const Runner &runner) {
  return Judge(launch, fate, std::move(code), replayer, runner).judge(image);
}

} // namespace cushrink
