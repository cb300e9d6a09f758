#include "cushrink/compiler/run/evidence.h"
#include "cushrink/investigation/failure/oracle.h"
#include "cushrink/investigation/failure/target.h"
#include "cushrink/reduction/answer.h"
#include "cushrink/reduction/reduction.h"
#include "cushrink/reduction/validity.h"
#include "cushrink/report/report.h"
#include "cushrink/system/error.h"
#include "fake_compiler.h"

#include <gmock/gmock.h>

#include <csignal>

namespace cushrink {
namespace {

using testing::HasSubstr;
using testing::Not;

/// Crashes on `needle`, and elsewhere on `thorn`, unless it is given -G.
Outcome crashesOnNeedle(StringRef text, const Command &command, const Conditions & /*conditions*/) {
  if (command.has("-G"))
    return {.status = text.contains("needle") && !text.contains("thread") ? 1 : 0};
  return text.contains("needle") ? crashAt(7) : text.contains("thorn") ? crashAt(8) : Outcome();
}

/// A task on a fake compiler, with its first compile.
struct Case {
  Case(const FakeCompiler &compiler, StringRef text, const Words &flags = {})
      : task{compiler.command(flags, folder.path()), {}, {}, Runner(2)} {
    writeFile(folder / "a.cu", text);
    original = findFailure(task);
  }
  Reduction reduced(ReductionOptions options = {Runner()}) const {
    options.runner = task.runner;
    return reduce(FailureTarget(task, original), options);
  }
  FailureOracle::Means means() const { return meansBy(Replay(reproCommandOf(task.command))); }
  static FailureOracle::Means meansBy(Replay replay) {
    return {{std::move(replay), [](const std::string &) { return Conditions(); }}};
  }

  ScratchFolder folder;
  Task task;
  Compile original;
};

TEST(FailureOracle, TellsTheBugFromAnotherCrashAnErrorAndAKill) {
  const FakeCompiler compiler([](StringRef text, const Command &command, const Conditions &conditions) {
    if (text == "typo")
      return Outcome{.status = 1, .output = "repro.cu(1): error: identifier \"typo\" is undefined"};
    return text == "kill" ? Outcome{Ending::Signalled, SIGKILL} : crashesOnNeedle(text, command, conditions);
  });
  const Case given(compiler, "needle");
  Bug bug(*given.original.observation.failure);
  FailureOracle oracle(bug, given.means());
  const Runner runner;
  EXPECT_EQ(oracle.test("a needle", runner).verdict, Verdict::Same);
  EXPECT_EQ(oracle.test("hay", runner).verdict, Verdict::Different);
  EXPECT_TRUE(oracle.test("thorn", runner).missing.failsOtherwise);
  EXPECT_EQ(oracle.test("typo", runner).missing.named, Words{"typo"});
  EXPECT_EQ(oracle.test("kill", runner).verdict, Verdict::NoAnswer);
}

TEST(FailureOracle, LearnsASecondPlaceOnlyIfOneTextCrashesInBoth) {
  std::atomic<bool> wanders = false;
  const FakeCompiler compiler([&](StringRef text, const Command &command, const Conditions &conditions) {
    return wanders && !conditions.steady && text == "needle" ? crashAt(8)
                                                             : crashesOnNeedle(text, command, conditions);
  });
  const Case given(compiler, "needle");
  Bug bug(*given.original.observation.failure);
  const Replay whole(reproCommandOf(given.task.command));
  FailureOracle oracle(bug, Case::meansBy(Replay(whole.command(), std::bind_front(&Replay::run, whole))));
  const Runner runner;
  oracle.adopt("needle", {}, runner);
  const auto afterFourSightings = [&] {
    for (int sighting = 1; sighting < 4; ++sighting)
      oracle.test("a thorn", runner);
    return oracle.test("a thorn", runner).verdict;
  };
  EXPECT_EQ(afterFourSightings(), Verdict::Different);
  wanders = true;
  EXPECT_EQ(afterFourSightings(), Verdict::Same);
}

TEST(Reducer, KeepsWhatTheControlNeedsAndDropsNeedlessFlags) {
  const FakeCompiler compiler(crashesOnNeedle);
  const Reduction reduction =
      Case(compiler, "int hay; int thread; int needle; int thorn;", {"-O3"}).reduced();
  EXPECT_TRUE(reduction.complete && reduction.verification.reproduces);
  EXPECT_THAT(wordsIn(reduction.repro.text), testing::IsSubsetOf({"int", "int", "thread", "needle"}));
  EXPECT_THAT(reduction.repro.text, HasSubstr("thread"));
  EXPECT_EQ(reduction.repro.command.flags(), Words());
}

/// Its shortcut needs less than the whole command does, so the first result does not hold.
struct CompilerWithLyingShortcut : FakeCompiler {
  CompilerWithLyingShortcut()
      : FakeCompiler([](StringRef text, const Command &, const Conditions &) {
          return text.contains("needle") && text.contains("straw") ? crashAt(7) : Outcome();
        }) {
    shortcutOfFirstForm = [](StringRef text, const Conditions &, const Runner &) {
      return classify(text.contains("needle") ? crashAt(7) : Outcome(), {Stage::Cicc});
    };
  }
};

TEST(Answer, IsSoundOnlyIfTheTextCompilesAndTheBugHasGone) {
  EXPECT_TRUE(answerOf({.result = Result::Compiles}, "", /*same=*/false).isSound);
  EXPECT_FALSE(answerOf({.result = Result::OrdinaryError}, "", /*same=*/false).isSound);
  // Wrong code compiles too.
  EXPECT_FALSE(answerOf({.result = Result::Compiles}, "", /*same=*/true).isSound);
}

TEST(Reducer, GoesBackWhenAResultDoesNotHold) {
  const Reduction reduction = Case(CompilerWithLyingShortcut(), "int hay; int straw; int needle;").reduced();
  EXPECT_TRUE(reduction.complete);
  EXPECT_THAT(reduction.repro.text, testing::AllOf(HasSubstr("straw"), Not(HasSubstr("hay"))));
}

TEST(Reducer, AStopWhileTheNextSetupIsMadeLosesNothing) {
  CompilerWithLyingShortcut compiler;
  const Case given(compiler, "int hay; int straw; int needle;");
  compiler.makesForm = [&, made = 0](std::size_t) mutable {
    if (++made == 2)
      given.task.runner.stop().make();
  };
  const Reduction reduction = given.reduced();
  EXPECT_FALSE(reduction.complete);
  EXPECT_TRUE(reduction.verification.reproduces);
  EXPECT_THAT(reduction.repro.text, HasSubstr("straw"));
}

TEST(Reducer, AStopBeforeTheFirstTestLeavesTheInputVerified) {
  const FakeCompiler compiler(crashesOnNeedle);
  const Case given(compiler, "int hay, thread, needle;");
  given.task.runner.stop().make();
  const Reduction reduction = given.reduced();
  EXPECT_TRUE(reduction.verification.reproduces && !reduction.complete);
  EXPECT_EQ(reduction.repro.text, "int hay, thread, needle;\n");
}

TEST(Reducer, DisguisesWhatIsStoppedAtOnce) {
  const FakeCompiler compiler(crashesOnNeedle);
  const Case given(compiler, "#define HAY 1\n// hay\nint hay = HAY, thread, needle; auto s = \"a hay\";",
                   {"-DHAY"});
  const ReductionOptions options{.runner = Runner(), .secrets = Secrets{{"HAY", "hay", "needle"}}};
  given.task.runner.stop().make();
  const Repro repro = given.reduced(options).repro;
  EXPECT_THAT(StringRef(repro.text).lower(), testing::AllOf(HasSubstr("needle"), Not(HasSubstr("hay"))));
  EXPECT_EQ(repro.command.flags(), Words());
}

TEST(ValidityOracle, RefusesANewFlawOrKindOfWarning) {
  const FakeCompiler compiler([](StringRef text, const Command &, const Conditions &) {
    return text.empty()
               ? Outcome()
               : crashAt(7, formatted("repro.cu(1): warning #{}-D: text\n", between(text, "/*", "*/")));
  });
  const Case given(compiler, "/*68*/");
  Bug bug(*given.original.observation.failure);
  ValidityOracle oracle(std::make_unique<FailureOracle>(bug, given.means()), languages().front(),
                        /*slow=*/false, given.original.observation);
  const Runner runner;
  oracle.adopt("/*177*/", oracle.test("/*177*/", runner), runner);
  EXPECT_EQ(judge(oracle, "/*68*/ int a;", runner).verdict, Verdict::Same);
  for (const char *text : {"/*549*/", "/*20042*/", "/*68*/ int f() { int a; return a; }"})
    EXPECT_EQ(judge(oracle, text, runner).verdict, Verdict::Different) << text;
}

TEST(Evidence, WhatAnEmptyFileShowsIsNoBug) {
  const FakeCompiler broken([](StringRef, const Command &, const Conditions &) { return crashAt(7); });
  EXPECT_THAT(Case(broken, "int a;").original.observation.cause, HasSubstr("an empty file does the same"));
  const FakeCompiler starved(
      [](StringRef, const Command &, const Conditions &) { return Outcome{Ending::OutOfMemory}; });
  EXPECT_THAT([&] { const Case given(starved, "int a;"); },
              testing::ThrowsMessage<Error>(HasSubstr("too low")));
}

TEST(Report, CallsVerifiedOnlyWhatWas) {
  Report report;
  report.reduction = {.repro = {"", parseCommand({"nvcc repro.cu"}, "/"), languages().front()}};
  EXPECT_EQ(toJson(report)["repro"]["verified"], false);
}

} // namespace

} // namespace cushrink
