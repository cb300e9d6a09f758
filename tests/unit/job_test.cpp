#include "cushrink/job/job.h"
#include "fake_compiler.h"

#include <gmock/gmock.h>

namespace cushrink {
namespace {

using testing::HasSubstr;
using testing::Not;

/// Crashes on `needle` and hangs on `tangle`, unless it is given -G.
Outcome failsOnTwoWords(StringRef text, const Command &command, const Conditions & /*conditions*/) {
  if (command.has("-G"))
    return {};
  return text.contains("needle")   ? crashAt(7)
         : text.contains("tangle") ? Outcome{Ending::OutOfTime}
                                   : Outcome();
}

class Jobs : public testing::Test {
protected:
  Input inputOf(StringRef text) const {
    writeFile(folder / "a.cu", text);
    return {request.input.task.withCommand(compiler.command({}, folder.path()))};
  }
  Report reportOf(StringRef text) const { return runJob(request, inputOf(text)).report; }
  std::string output(const char *name) const { return tryReadFile(request.output / name).value_or("none"); }

  ScratchFolder folder;
  FakeCompiler compiler{failsOnTwoWords};
  JobRequest request{.input = {{.runner = Runner(2)}}, .output = folder / "out", .sweeps = false};
};

TEST_F(Jobs, EachKindOfBugTakesTheSamePathAndWritesItsOwnScript) {
  EXPECT_TRUE(reportOf("int hay; int needle;").finished);
  EXPECT_THAT(output("repro.cu"), testing::AllOf(HasSubstr("needle"), Not(HasSubstr("hay"))));
  EXPECT_THAT(output("repro.sh"), testing::EndsWith("\nfake repro.cu\n"));

  EXPECT_EQ(reportOf("int hay; int tangle;").failure().kind, Kind::Hang);
  EXPECT_THAT(output("repro.sh"), HasSubstr("\ntimeout 60 fake"));

  writeAtomically(folder / "test.sh", "grep -q hay a.cu\n", /*executable=*/true);
  request.question.test = folder / "test.sh";
  EXPECT_TRUE(reportOf("int hay; int needle;").isByScript());
  EXPECT_THAT(output("repro.cu"), Not(HasSubstr("needle")));
  EXPECT_THAT(output("repro.sh"), HasSubstr("test.sh"));
}

TEST_F(Jobs, WritesNothingWithoutABugOrForACheck) {
  EXPECT_FALSE(reportOf("int hay;").original.failure);
  request.goal = JobRequest::Goal::Check;
  const Report checked = reportOf("int needle;");
  EXPECT_TRUE(checked.original.failure && !checked.reduction);
  EXPECT_FALSE(fs::exists(request.output));
}

TEST_F(Jobs, ASweepFindsTheFlagThatHelps) {
  request.goal = JobRequest::Goal::Sweep;
  const Report report = reportOf("int needle;");
  ASSERT_EQ(report.explanation.workarounds.size(), 1U);
  EXPECT_EQ(report.explanation.workarounds.front().flags, Words{"-G"});
}

TEST_F(Jobs, ABudgetThatIsSpentLeavesAVerifiedReproToResumeFrom) {
  request.timeBudget = 1e-9;
  request.input.task.runner = Runner(1);
  const Report stopped = reportOf("int hay; int needle;");
  EXPECT_TRUE(stopped.reduction->verification.reproduces && !stopped.finished);
  EXPECT_FALSE(stopped.explanation.userLine);
  request.timeBudget = 0;
  request.resumes = true;
  EXPECT_TRUE(reportOf("int hay; int needle;").reduction->complete);
  EXPECT_THAT([&] { reportOf("int straw; int needle;"); },
              testing::ThrowsMessage<Error>(HasSubstr("another input")));
}

TEST_F(Jobs, FallsBackOnTheInputsOwnTest) {
  Input input = inputOf("int hay; int straw;");
  Input tested = input;
  tested.ownTest = {"own-test.sh", "grep -q straw a.cu\n"};
  input.otherwise = std::make_shared<Input>(tested);
  EXPECT_TRUE(runJob(request, input).report.isByScript());
  EXPECT_EQ(output("own-test.sh"), tested.ownTest.second);
}

TEST_F(Jobs, AReproThatWasEditedIsNotReplaced) {
  reportOf("int needle;");
  writeFile(request.output / "repro.cu", "mine");
  EXPECT_THAT([&] { reportOf("int needle;"); },
              testing::ThrowsMessage<Error>(HasSubstr("has been changed since")));
  EXPECT_EQ(output("repro.cu"), "mine");
}

} // namespace
} // namespace cushrink
