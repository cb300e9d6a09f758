#include "cushrink/investigation/wrong_code/ptx_repro/tester.h"

#include "cushrink/investigation/wrong_code/code/access_watch.h"
#include "cushrink/investigation/wrong_code/code/instrument.h"
#include "cushrink/investigation/wrong_code/code/kernel.h"
#include "cushrink/investigation/wrong_code/code/variants.h"
#include "cushrink/system/error.h"
#include "cushrink/system/log.h"

namespace cushrink {
namespace {

/// Each may cost a fault, and so a context.
constexpr int chancesOfAKnownText = 4;

/// The build that checks a text, with guards that allow it so many seconds if any are given.
AccessWatch checking(const std::string &text, const Launch &launch, std::optional<double> seconds) {
  const std::string filled = withMemoryFilled(text, fillings[0]);
  AccessWatch watch = withAccessWatch(seconds ? withGuards(filled, launch, *seconds) : filled, launch);
  // Last, or the watch would take them to be set.
  watch.ptx = withRegistersFilled(watch.ptx, fillings[0]);
  return watch;
}

/// The replays of one test.
struct Replays {
  const Builds &original;
  const Launch &launch;
  const Runner &runner;
  /// Of each build that is not optimised.
  std::vector<Memory> expected;
  /// Of the optimised one, the last time.
  Replayed actual;

  Replayed of(const std::optional<Module> &module, const Launch &given, std::uint8_t filling) const {
    if (!module || runner.isCancelled())
      return {};
    ReplayRequest request = original.replayer->requestFor(*module, ownKernelName, given);
    request.filling = filling;
    return original.replayer->serve(request);
  }

  bool addExpected(const std::optional<Module> &module, std::uint8_t filling) {
    Replayed again = of(module, launch, filling);
    expected.push_back(std::move(again.memory));
    return again.fate == Fate::Ends;
  }

  bool goesWrong(const Module &optimised) {
    actual = of(optimised, launch, 0);
    return actual.fate == Fate::Ends
               ? compareMemory(actual.memory, expected, optimised.hasFloats).first.has_value()
               : actual.fate == original.fate;
  }

  /// As the repro's driver has it: straight after the reference, which must have run last.
  bool goesWrongAfter(const Module &reference, const Module &optimised, int chances) {
    for (int turn = 0; turn < chances; ++turn) {
      if (turn > 0)
        of(reference, launch, 0);
      if (goesWrong(optimised))
        return true;
    }
    return false;
  }
};

} // namespace

PtxTester::PtxTester(const Accusation &accusation, const Command &command, const std::string &original,
                     const Launch &launch, const Runner &runner)
    : accusation_(accusation) {
  // Other contexts take turns on the GPU while a guarded thread's clock runs.
  constexpr double leastSeconds = 0.05, margin = 5;
  Replayer &replayer = *accusation.builds.replayer;
  const Assembler::Built guarded =
      Assembler{command}.build(checking(original, launch, replayer.seconds).ptx, false, runner);
  const Stopwatch stopwatch;
  isGuarded_ = guarded.module && replayer.run(*guarded.module, ownKernelName, launch);
  if (!isGuarded_)
    log::detail("With guards the kernel does not {}",
                guarded.module ? "end" : "assemble: " + shortened(guarded.seen.output, mostQuotedOutput));
  guardSeconds_ = leastSeconds + margin * stopwatch.seconds();
  replayer.seconds = 2 * (leastSeconds + guardSeconds_) + 1;
  PtxRun first = run(command, original, launch, Standing::HasGoneWrong, runner);
  if (first.strays) {
    isGuarded_ = false;
    first = run(command, original, launch, Standing::HasGoneWrong, runner);
  }
  if (!first.trial)
    throw Error("the launch's PTX cannot be reduced: under the checks that a repro must pass, {}",
                first.obstacle);
}

PtxRun PtxTester::run(const Command &command, const std::string &text, const Launch &launch,
                      Standing standing, const Runner &runner, Completion complete) const {
  const Assembler assembler{command};
  const Builds &original = accusation_.builds;
  Replays replays{original, launch, runner};
  // The guarded build runs first, so that a candidate that is not valid costs no context.
  const AccessWatch watch = checking(text, launch, isGuarded_ ? std::optional(guardSeconds_) : std::nullopt);
  const Assembler::Built first = assembler.build(watch.ptx, false, runner);
  PtxRun result{first.seen};
  result.seen.messages.clear();
  const auto stoppedBy = [&](StringRef obstacle) {
    result.obstacle = obstacle;
    return result;
  };
  Replayed careful = replays.of(first.module, readingNotes(launch), fillings[0]);
  auto noted = careful.fate == Fate::Ends ? watch.takeNotesFrom(careful.memory) : std::nullopt;
  result.strays = careful.fate == Fate::Ends && !noted;
  if (!noted)
    return stoppedBy("the build that checks it does not run to its end");
  result.noted = std::move(*noted);
  replays.expected.push_back(std::move(careful.memory));

  const std::string whole = complete ? complete(text) : text;
  const std::optional<Module> optimised = assembler.build(whole, /*optimises=*/true, runner).module;
  if (!optimised)
    return stoppedBy("it does not assemble with optimisation");
  bool isWrong = false;
  for (int turn = 0; turn < original.tries && !isWrong; ++turn)
    isWrong = replays.goesWrong(*optimised);
  // A fault may come of what the guarded build has left behind.
  if (!isWrong && replays.actual.fate != Fate::Faults && standing == Standing::New)
    return stoppedBy("the optimised build is right");

  std::optional<Module> reference;
  std::optional<Module> reordered;
  runner.forEach(2, [&](std::size_t job) {
    (job == 0 ? reference : reordered) =
        assembler
            .build(job == 0 ? whole : inAnotherOrder(withFilling(text, fillings[1]), launch), false, runner)
            .module;
  });
  if (!reference || !replays.addExpected(reordered, fillings[1]) || !replays.addExpected(reference, 0))
    return stoppedBy("a build without optimisation does not run to its end");
  // What an earlier launch has left behind may also have been all that made the difference.
  if (!isWrong || (replays.actual.fate == Fate::Ends && original.tries == 1))
    isWrong =
        replays.goesWrongAfter(*reference, *optimised, standing == Standing::New ? 1 : chancesOfAKnownText);
  const Fate fate = replays.actual.fate;
  if (!isWrong)
    return stoppedBy(fate == Fate::Ends ? "the optimised build is right"
                                        : "the optimised build fails in another way");

  const Differences found = compareMemory(fate == Fate::Ends ? replays.actual.memory : replays.expected[0],
                                          replays.expected, optimised->hasFloats);
  result.hasNoise = found.hasNoise;
  if (fate == Fate::Ends ? !found.first || found.differsInNoise : found.hasNoise)
    return stoppedBy("its result depends on unset memory, or on the order of its threads");
  result.trial = {{launch, found.first.value_or(Difference())},
                  {*optimised, *reference, original.replayer, fate, original.tries, ownKernelName}};
  return result;
}

} // namespace cushrink
