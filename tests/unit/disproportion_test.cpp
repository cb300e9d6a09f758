#include "cushrink/investigation/costly/disproportion.h"
#include "cushrink/investigation/costly/oracle.h"
#include "cushrink/investigation/costly/scaling.h"
#include "cushrink/language/cuda/cuda.h"
#include "cushrink/language/cuda/knobs.h"
#include "cushrink/language/cuda/lexer.h"
#include "cushrink/search/schedule.h"
#include "fake_compiler.h"

#include <gmock/gmock.h>

namespace cushrink {
namespace {

using testing::HasSubstr;

/// The seconds that a made-up ptxas takes: a millisecond for each `slow` in each turn of the loop, which it
/// unrolls only up to 5,000 times.
double secondsFor(StringRef text) {
  unsigned turns = 1;
  text.split("< ").second.consumeInteger(10, turns);
  const auto copies = 1U << (text.count("TWICE(") - text.count("#define"));
  return 0.01 + (turns > 5000 ? 0 : 0.001 * turns * copies * static_cast<double>(text.count("slow")));
}

Observation observed(double seconds, double limit) {
  return classify({.ending = seconds > limit ? Ending::OutOfTime : Ending::Exited,
                   .cpuSeconds = std::min(seconds, limit)},
                  {Stage::Cicc});
}

std::string looped(StringRef body) {
  return formatted("for (int i = 0; i < {}; ++i) {{ {} }", markedSpelling(1), body);
}

class SlowCompile : public testing::Test {
protected:
  bool isSlow(const std::string &text) {
    return bug.isShownBy(disproportion.run(text, conditions, runner).seen);
  }
  void adopt(const std::string &text) { disproportion.adopt(text, {}, conditions, runner); }

  const Bug bug{*observed(1, 0).failure};
  const Conditions conditions{{.culprit = ProgramLimits{"cicc", 0.25}}};
  const Replay replay{{}, [](const std::string &text, const Conditions &given, const Runner &) {
                        return observed(secondsFor(text), given.limits.culprit->seconds);
                      }};
  const Runner runner;
  Disproportion disproportion{replay, cudaLexer, Resource(Kind::Hang), {}};
  const std::string heavy = llvm::join(Words(300, "slow;"), "");
};

TEST_F(SlowCompile, WantsAKnobOnlyAfterANearMiss) {
  adopt(heavy);
  EXPECT_FALSE(isSlow("slow;"));
  EXPECT_FALSE(disproportion.wantsKnob(false));
  EXPECT_FALSE(isSlow(heavy.substr(0, heavy.size() / 2)));
  EXPECT_TRUE(disproportion.wantsKnob(false));
}

TEST_F(SlowCompile, TakesOnlyAKnobThatTheTimeGrowsWith) {
  adopt(heavy);
  EXPECT_TRUE(isSlow(looped(heavy)));
  EXPECT_FALSE(isSlow(formatted("int n = {}; {}", markedSpelling(8), heavy)));
}

TEST_F(SlowCompile, MakesUpForDeletedCodeWithTheKnob) {
  adopt(looped("slow; slow; slow; fast;"));
  EXPECT_TRUE(isSlow(looped("slow;")));
  EXPECT_FALSE(isSlow(looped("fast;")));
  EXPECT_FALSE(isSlow(heavy));
}

TEST_F(SlowCompile, KeepsWhatIsSlowInALargeText) {
  const std::string idle = llvm::join(Words(100, "fast;"), "");
  adopt(looped(heavy + idle));
  EXPECT_TRUE(isSlow(looped(heavy.substr(0, heavy.size() / 3 * 2) + idle)));
  EXPECT_FALSE(isSlow(looped("slow;" + idle)));
  EXPECT_TRUE(isSlow(looped("slow;")));
}

TEST(LargeCompile, CountsOnlyMemoryThatGrowsFastEnoughForTheTimeLimit) {
  // Each turn of `large` takes a megabyte in a millisecond, and each of `slow` a megabyte in a tenth of a
  // second.
  const Replay replay({}, [](StringRef text, const Conditions &given, const Runner &) {
    unsigned turns = 1;
    text.split("< ").second.consumeInteger(10, turns);
    const ProgramLimits &limits = *given.limits.culprit;
    const std::uint64_t bytes = 30'000'000 + (text.contains("fast") ? 0 : turns * 1'000'000ULL);
    const double seconds =
        static_cast<double>(std::min(bytes, limits.bytes)) / (text.contains("slow") ? 1e7 : 1e9);
    const Ending ending = bytes > limits.bytes ? Ending::OutOfMemory : Ending::Exited;
    return classify({.ending = seconds > limits.seconds ? Ending::OutOfTime : ending, .peakBytes = bytes},
                    {Stage::Cicc});
  });
  const Conditions conditions{{.culprit = ProgramLimits{"cicc", 120, 250'000'000}}};
  const Bug bug(*classify({.ending = Ending::OutOfMemory}, {Stage::Cicc}).failure);
  Disproportion disproportion(replay, cudaLexer, Resource(Kind::OutOfMemory), {120, 8'000'000'000});
  disproportion.adopt(looped("large; slow;"), {}, conditions, Runner());
  const auto isLarge = [&](StringRef body) {
    return bug.isShownBy(disproportion.run(looped(body), conditions, Runner()).seen);
  };
  EXPECT_TRUE(isLarge("large;"));
  EXPECT_FALSE(isLarge("slow;"));
  EXPECT_FALSE(isLarge("fast;"));
}

/// Reduces a compile that is slow while its count is at least 20, and dear to test while that is high.
std::string reducedWithCount() {
  const Replay replay({.inputs = {"a.cu"}}, [](StringRef text, const Conditions &given, const Runner &) {
    unsigned count = 0;
    text.split("= ").second.consumeInteger(0, count);
    Observation seen = observed(text.contains(';') ? count / 79.0 : 0, given.limits.culprit->seconds);
    seen.leadInSeconds = count / 500.0;
    return seen;
  });
  Bug bug(*observed(1, 0).failure);
  const auto conditions = [](const std::string &) {
    return Conditions{{.culprit = ProgramLimits{"cicc", 0.25}}};
  };
  CostlyOracle oracle(bug, {{replay, conditions}}, cudaLexer, {});
  Schedule schedule(oracle, {{cudaLanguage(), Runner()}});
  schedule.start({"constexpr int n = 2560;"});
  schedule.shrink();
  return schedule.trail().best().text;
}

TEST(CostlyOracle, HasACountLoweredUntilTheTestsAreCheap) {
  EXPECT_THAT(reducedWithCount(), HasSubstr("= 160"));
}

TEST(CostlyOracle, HasACountThatStallsTheParserLoweredAsFarAsItGoesAndMarked) {
  setenv("CUSHRINK_CLANG_WORKER", "/bin/false", 1);
  EXPECT_THAT(reducedWithCount(), HasSubstr("= 0B010100"));
  unsetenv("CUSHRINK_CLANG_WORKER");
}

TEST(Knobs, DoublingTakesTheWholeLoopAndNoMore) {
  for (const std::string body :
       {"a;", "{ a; b; }", "for (;;) { a; }", "if (a) { b; } else if (c) d; else e;", "do a; while (b);"}) {
    const Tokens tokens(formatted("{{ for (; i < {};) {} z; }", markedSpelling(1), body), cudaLexer);
    EXPECT_THAT(withMarkedKnobAt(tokens, 9, 2), testing::EndsWith("for (; i < 9;) " + body + ")) z; }"));
  }
}

TEST(ScaleUp, RepeatsALoopThatIsUnrolledNoFurther) {
  const FakeCompiler compiler([](StringRef text, const Command &, const Conditions &conditions) {
    const double seconds = secondsFor(text);
    return Outcome{.ending = seconds > conditions.limits.seconds ? Ending::OutOfTime : Ending::Exited,
                   .cpuSeconds = seconds};
  });
  const Repro repro{"void f() { " + looped("slow;") + " }", compiler.command({}), cudaLanguage()};
  const auto scaled =
      scaleUp(repro, 256, Bug(*observed(1, 0).failure), {{.seconds = 60}}, HUGE_VAL, Runner());
  ASSERT_TRUE(scaled);
  EXPECT_GT(secondsFor(scaled->text), 60);
  EXPECT_THAT(scaled->text, HasSubstr("_Pragma(\"unroll\")"));
  EXPECT_THAT(scaled->growth, HasSubstr("1.0 s at 1024, "));
}

/// The slow step takes a second for each copy and each 256 turns. An earlier one is quadratic in the turns.
Outcome overtakenAtHighCounts(StringRef text, const Command & /*command*/, const Conditions &conditions) {
  unsigned turns = 256;
  text.split("< ").second.consumeInteger(10, turns);
  const double size = turns / 256.0;
  const auto copies = 1U << (text.count("COPIES(") - text.count("#define COPIES"));
  if (size * size * copies / 2 > conditions.limits.seconds)
    return {.ending = Ending::OutOfMemory};
  return {.ending = size * copies > conditions.limits.seconds ? Ending::OutOfTime : Ending::Exited,
          .cpuSeconds = size * copies};
}

TEST(ScaleUp, CopiesTheCodeWhereAnEarlierStepOvertakesOrThereIsNoKnob) {
  const FakeCompiler compiler(overtakenAtHighCounts);
  for (const auto &[body, words] : {std::pair{looped("slow;"), "at 256 in each of 64 copies."},
                                    std::pair{std::string("slow;"), "at 64 copies."}}) {
    const Repro repro{"#include <a>\nvoid f() { " + body + " }", compiler.command({}), cudaLanguage()};
    const auto scaled =
        scaleUp(repro, 256, Bug(*observed(1, 0).failure), {{.seconds = 60}}, HUGE_VAL, Runner());
    ASSERT_TRUE(scaled);
    EXPECT_THAT(scaled->text, testing::StartsWith("#include <a>\n\n#define COPIES"));
    EXPECT_THAT(scaled->growth, HasSubstr(words));
  }
}

TEST(ScaleUp, KeepsToItsTimeAfterAStop) {
  const FakeCompiler compiler(
      [](StringRef, const Command &, const Conditions &) { return Outcome{Ending::OutOfTime}; });
  const Repro repro{looped("slow;"), compiler.command({}), cudaLanguage()};
  const Bug bug(*observed(1, 0).failure);
  EXPECT_TRUE(scaleUp(repro, 1, bug, {}, HUGE_VAL, Runner()));
  EXPECT_FALSE(scaleUp(repro, 1, bug, {}, /*mostSeconds=*/0, Runner()));
}

} // namespace
} // namespace cushrink
