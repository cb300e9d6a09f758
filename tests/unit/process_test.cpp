#include "cushrink/failure/diagnostic.h"
#include "cushrink/process/checkpoints.h"
#include "cushrink/process/child.h"
#include "cushrink/process/message.h"
#include "cushrink/process/reaper.h"
#include "cushrink/process/run.h"
#include "cushrink/process/runner.h"
#include "cushrink/process/slots.h"
#include "cushrink/process/tree.h"
#include "cushrink/system/error.h"
#include "cushrink/system/machine.h"

#include <gmock/gmock.h>

#include <csignal>
#include <future>
#include <sys/wait.h>
#include <thread>

namespace cushrink {
namespace {

Outcome shell(const std::string &script, const Limits &limits = {}) {
  return run({.words = {"sh", "-c", script}, .limits = limits});
}

TEST(Run, StopsALoopAndASleeperAtTheTimeLimit) {
  EXPECT_EQ(shell("while :; do :; done", {0.2}).ending, Ending::OutOfTime);
  EXPECT_EQ(shell("sleep 100", {0.2}).ending, Ending::OutOfTime);
}

TEST(Run, StopsARunawayAtTheMemoryLimit) {
  EXPECT_EQ(shell("head -c 2000000000 /dev/zero | tail", {60, 50 << 20}).ending, Ending::OutOfMemory);
}

TEST(Run, HoldsOnlyTheCulpritToItsTime) {
  const Limits limits{.culprit = ProgramLimits{"md5sum", 0.1, 1 << 30}};
  EXPECT_TRUE(shell("timeout 0.5 sha1sum /dev/zero; true", limits).succeeded());
  const Outcome outcome = shell("timeout 0.5 sha1sum /dev/zero; md5sum /dev/zero; true", limits);
  EXPECT_EQ(outcome.ending, Ending::OutOfTime);
  EXPECT_EQ(outcome.blame.program, "md5sum");
}

TEST(Run, HoldsOnlyTheCulpritToItsMemory) {
  const std::string script = "(head -c 100000000 /dev/zero; sleep 0.5) | tail >/dev/null";
  EXPECT_TRUE(shell(script, {.culprit = ProgramLimits{"head", 60, 50 << 20}}).succeeded());
  const Outcome outcome = shell(script, {.culprit = ProgramLimits{"tail", 60, 50 << 20}});
  EXPECT_EQ(outcome.ending, Ending::OutOfMemory);
  EXPECT_EQ(outcome.blame.program, "tail");
  EXPECT_LT(outcome.blame.peakBytesOfOthers, 50U << 20);
}

TEST(Run, BlamesTheSleeperThatTheOthersWaitFor) {
  EXPECT_EQ(shell("sleep 100; true", {0.2}).blame.program, "sleep");
}

TEST(Checkpoints, ARunWithTheSameOpeningGoesOnFromThere) {
  const Runner runner;
  // The opening is given out as always the same, so the sum shows which run's was read.
  const auto sumOf = [&](StringRef opening, StringRef rest, const std::string &digest) {
    const ScratchFolder folder;
    writeFile(folder / "input", (opening + rest).str());
    return runner
        .run({.words = {"sum", "input"},
              .folder = folder.path(),
              .opening = Opening{"input", opening.size(), digest}})
        .output;
  };
  const std::string first = sumOf("one", " tail", "a");
  EXPECT_THAT(first, testing::MatchesRegex("[0-9 ]+(input)?\n"));
  EXPECT_EQ(sumOf("two", " tail", "a"), first);
  EXPECT_EQ(sumOf("two", " other", "a"), sumOf("one", " other", "b"));
  EXPECT_NE(sumOf("two", " tail", "c"), first);
}

TEST(Run, LeavesNoDescendantAndNoCoreDump) {
  const Outcome outcome = shell("ulimit -c; sleep 100 & echo $!");
  const auto [limit, child] = StringRef(outcome.output).trim().split('\n');
  EXPECT_EQ(limit, "0");
  const auto alive = [&] {
    return StringRef(tryReadFile(formatted("/proc/{}/stat", child)).value_or("")).contains(") S");
  };
  for (int wait = 0; wait < 500 && alive(); ++wait)
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  EXPECT_FALSE(alive());
}

TEST(Run, KeepsBothEndsOfAFlood) {
  const std::string output = shell("echo first; head -c 50000000 /dev/zero; echo last").output;
  EXPECT_LT(output.size(), 8U << 20);
  EXPECT_TRUE(output.starts_with("first\n") && output.ends_with("last\n"));
}

TEST(Run, TracesACrash) {
  const Outcome outcome = run({.words = {"sh", "-c", "echo before; kill -SEGV $$"}, .tracesCrash = true});
  EXPECT_EQ(outcome.output, "before\n");
  EXPECT_EQ(outcome.ending, Ending::Signalled);
  EXPECT_FALSE(outcome.crash.value_or(CrashStack()).frames.empty());
}

TEST(Run, NamesAProgramThatIsMissing) {
  EXPECT_THAT([] { run({{"/no/such"}}); }, testing::ThrowsMessage<Error>(testing::HasSubstr("/no/such")));
}

TEST(Slots, GoToFewerRunsAsTheyAreSeenToTakeMemory) {
  Slots slots(4, 4000);
  const auto take = [&](std::uint64_t limit) {
    return slots.take(limit, [tries = 0]() mutable { return ++tries > 2; });
  };
  const Slots::Lease small = take(9000);
  slots.notePeak(2500);
  Slots::Lease large = take(9000);
  EXPECT_TRUE(small && large);
  EXPECT_FALSE(take(1));
  large.reset();
  EXPECT_TRUE(take(1));
}

TEST(Slots, AreSharedThroughAFile) {
  const ScratchFolder folder;
  const auto take = [](Slots &slots) { return slots.take(1, [tries = 0]() mutable { return ++tries > 2; }); };
  Slots one(1, 1000, folder / "slots");
  Slots other(1, 1000, folder / "slots");
  Slots::Lease held = take(one);
  EXPECT_FALSE(take(other));
  held.reset();
  EXPECT_TRUE(take(other));
}

TEST(Allowance, ObeysControlGroupsOfBothVersions) {
  const ScratchFolder one;
  writeFile(one / "proc/self/cgroup", "4:cpu,cpuacct:/job/step\n3:memory:/job\n");
  writeFile(one / "sys/fs/cgroup/cpu,cpuacct/job/cpu.cfs_quota_us", "50000\n");
  writeFile(one / "sys/fs/cgroup/cpu,cpuacct/job/cpu.cfs_period_us", "100000\n");
  writeFile(one / "sys/fs/cgroup/cpu,cpuacct/job/step/cpu.cfs_quota_us", "-1\n");
  writeFile(one / "sys/fs/cgroup/memory/job/memory.limit_in_bytes", "1000\n");
  const ScratchFolder two;
  writeFile(two / "proc/self/cgroup", "0::/job/step\n");
  writeFile(two / "sys/fs/cgroup/job/step/cpu.max", "100000 100000\n");
  writeFile(two / "sys/fs/cgroup/job/step/memory.max", "max\n");
  writeFile(two / "sys/fs/cgroup/job/memory.max", "1000\n");
  for (const fs::path &root : {one.path(), two.path()}) {
    EXPECT_EQ(allowanceOfThisProcess(root).cores, 1U);
    EXPECT_EQ(allowanceOfThisProcess(root).bytes, 1000U);
  }
}

TEST(Stop, WorkThatIsSparedTheDeadlineStillEndsAtASignal) {
  StopRequest stop;
  stop.makeAfter(0);
  stop.spareFromDeadline(true);
  EXPECT_NO_THROW(stop.throwIfMade());
  stop.make();
  EXPECT_THROW(stop.throwIfMade(), Stopped);
  stop.acknowledge();
  stop.makeAfter(0);
  stop.spareFromDeadline(false);
  EXPECT_THROW(stop.throwIfMade(), Stopped);
}

TEST(Files, AreWrittenWholeWhateverTheFolderIsCalled) {
  const ScratchFolder folder;
  writeAtomically(folder / "100%/a", "text");
  EXPECT_EQ(entriesOf(folder / "100%"), std::vector{folder / "100%/a"});
  EXPECT_EQ(readFile(folder / "100%/a"), "text");
}

TEST(Child, TakesWithItWhatHasLeftItsGroup) {
  const ScratchFolder folder;
  const auto startedIn = [&](const char *file) {
    pid_t id = 0;
    Runner().waitUntil(
        [&] { return llvm::to_integer(StringRef(tryReadFile(folder / file).value_or("")).trim(), id); });
    return id;
  };
  // `timeout` makes a group of its own. The first is an orphan by the time of the cancelling.
  const std::string script = "(timeout 100 sh -c 'echo $$ >orphan; exec sleep 100' &); timeout 100 sh -c "
                             "'echo $$ >child; exec sleep 100'";
  std::stop_source cancel;
  auto running = std::async(
      [&] { return Runner().cancelledBy(cancel.get_token()).run({{"sh", "-c", script}, folder.path()}); });
  const std::array ids = {startedIn("orphan"), startedIn("child")};
  cancel.request_stop();
  EXPECT_EQ(running.get().ending, Ending::Cancelled);
  for (const pid_t id : ids)
    EXPECT_FALSE(ProcessIdentity::of(id));
}

TEST(ProcessIdentity, DoesNotSignalAnotherOfItsId) {
  const Child child({{"sleep", "100"}}, STDERR_FILENO);
  const ProcessIdentity identity = ProcessIdentity::of(child.id()).value_or(ProcessIdentity());
  ProcessIdentity{identity.id, identity.started - 1}.signal(SIGKILL);
  identity.signal(SIGTERM);
  siginfo_t info = {};
  waitid(P_PID, child.id(), &info, WEXITED | WNOWAIT);
  EXPECT_EQ(info.si_status, SIGTERM);
}

TEST(Message, IsTakenOnlyWhole) {
  using Value = std::vector<std::pair<std::string, std::optional<Words>>>;
  const Value value = {{std::string("a\0b", 3), Words{"", "c"}}, {"d", std::nullopt}};
  const std::string two = encodeMessage(value) + encodeMessage(value);
  std::string_view bytes(two.data(), two.size() - 1);
  EXPECT_EQ(decodeMessage<Value>(bytes), value);
  EXPECT_FALSE(decodeMessage<Value>(bytes));
}

TEST(Sizes, TakeTheUsualUnits) {
  EXPECT_EQ(parseSize("1500M"), 1500ULL << 20);
  EXPECT_EQ(parseSize("1.5GiB"), 3ULL << 29);
  EXPECT_THROW(parseSize("much"), Error);
  EXPECT_THROW(parseSize("-1G"), Error);
}

TEST(Limits, ASignOfProgressStartsAShorterOne) {
  const auto endingOf = [](const std::string &said) {
    const std::string line = "echo " + said + "; while :; do :; done";
    return Runner().run({.words = {"/bin/sh", "-c", line},
                         .limits = {.seconds = 1.5, .sign = "pass", .secondsAfterSign = 0.1}});
  };
  const Outcome told = endingOf("a pass");
  EXPECT_EQ(told.ending, Ending::OutOfTime);
  EXPECT_LT(told.cpuSeconds, 1.5);
  EXPECT_GE(endingOf("a warning").cpuSeconds, 1.5);
}

} // namespace
} // namespace cushrink
