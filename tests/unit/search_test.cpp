#include "cushrink/failure/classify.h"
#include "cushrink/language/cuda/cuda.h"
#include "cushrink/language/cuda/lexer.h"
#include "cushrink/reduction/answer.h"
#include "cushrink/search/locate.h"
#include "cushrink/search/schedule.h"
#include "cushrink/search/search.h"
#include "cushrink/system/error.h"

#include <gmock/gmock.h>

#include <random>
#include <thread>

namespace cushrink {
namespace {

class FakeOracle : public Oracle {
public:
  explicit FakeOracle(std::function<Answer(const std::string &)> judge, std::vector<Check> further = {})
      : judge_(std::move(judge)), further_(std::move(further)) {}
  std::vector<Check> furtherChecks() override { return further_; }
  Answer test(const std::string &text, const Runner & /*runner*/) override { return judge_(text); }

private:
  std::function<Answer(const std::string &)> judge_;
  std::vector<Check> further_;
};

Answer sameIf(bool condition) { return {condition ? Verdict::Same : Verdict::Different}; }

Answer rejecting(StringRef text, const std::string &output) {
  return answerOf(classify({.status = 1, .output = output}, {}), text, false);
}

const Pass *passNamed(StringRef name) {
  return llvm::find_if(cudaPasses(), [&](const Pass &pass) { return pass.name == name; });
}

/// Tries to delete each of the words w0, w1 and so on.
std::string searchWords(int count, Oracle &oracle, unsigned jobs, std::size_t *tests = nullptr) {
  std::string text;
  for (int number = 0; number < count; ++number)
    text += formatted("w{}_ ", number);
  const Tokens tokens(text, cudaLexer);
  Offer offer{.tokens = tokens, .bulk = true};
  for (int at = 0; at < count; ++at)
    offer.candidates.push_back({{erase(tokens.span(at))}});
  Repairer repairer(oracle);
  const Finding finding = search(offer, repairer, Runner(jobs));
  if (tests != nullptr)
    *tests = repairer.tests();
  return llvm::join(wordsIn(applyEdits(text, finding.edits)), " ");
}

TEST(Search, FindsFewAmongManyByHalving) {
  FakeOracle oracle([](StringRef text) { return sameIf(text.contains("w77_") && text.contains("w700_")); });
  std::size_t tests = 0;
  EXPECT_EQ(searchWords(1000, oracle, 1, &tests), "w77_ w700_");
  EXPECT_LT(tests, 45U);
}

TEST(Search, TheResultSatisfiesTheOracleWhateverTheJobs) {
  for (int seed = 0; seed < 25; ++seed) {
    // Arbitrary and not monotonic, and slow in an order of its own.
    const auto accepts = [&](StringRef text) {
      const std::string words = llvm::join(wordsIn(text), " ");
      return wordsIn(text).size() == 40 || digestOf(words + std::to_string(seed)).back() < '6';
    };
    FakeOracle oracle([&](const std::string &text) {
      std::this_thread::sleep_for(std::chrono::microseconds(digestOf(text).back() % 4 * 100));
      return sameIf(accepts(text));
    });
    const std::string alone = searchWords(40, oracle, 1);
    EXPECT_TRUE(accepts(alone));
    EXPECT_EQ(searchWords(40, oracle, 7), alone);
  }
}

TEST(Search, AsksAgainWithoutAnAnswerAndThenGivesUp) {
  int calls = 0;
  FakeOracle once(
      [&](const std::string &) { return ++calls == 1 ? Answer{Verdict::NoAnswer} : sameIf(true); });
  EXPECT_EQ(searchWords(3, once, 1), "");
  FakeOracle never([](const std::string &) { return Answer{Verdict::NoAnswer, "the disk is full"}; });
  EXPECT_THAT([&] { searchWords(3, never, 2); },
              testing::ThrowsMessage<Error>(testing::HasSubstr("disk is full")));
}

TEST(Search, PutsBackWhatTheCompilerMisses) {
  const std::string text = "struct hidden {}; struct idle {}; int x;";
  FakeOracle oracle([](StringRef candidate) {
    return candidate.contains("hidden")
               ? sameIf(candidate.contains("int x"))
               : rejecting(candidate, "a.cu(1): error: identifier \"hidden\" is undefined");
  });
  ParsedText parsed({text}, cudaLanguage(), {});
  const Candidates candidates = parsed.list(passNamed("unused-slice"), true, Runner());
  Repairer repairer(oracle);
  const Finding finding = search(
      {.tokens = parsed.tokens(), .candidates = candidates, .slicer = parsed.slicer()}, repairer, Runner());
  EXPECT_EQ(applyEdits(text, finding.edits), "struct hidden {};  int x;");
}

TEST(Search, PutsBackTheSpecialisationsThatABindingMisses) {
  const std::string kept =
      "template <class> struct tuple_size; template <class T> struct tuple_size<T *> {}; int x;";
  FakeOracle oracle([](StringRef candidate) {
    return candidate.contains("<T *>")
               ? sameIf(true)
               : rejecting(candidate, "a.cu(1): error: type \"B\" has no components to bind to");
  });
  ParsedText parsed({kept + "struct idle {};"}, cudaLanguage(), {});
  const Candidates candidates = parsed.list(passNamed("unused-slice"), true, Runner());
  Repairer repairer(oracle);
  const Finding finding = search(
      {.tokens = parsed.tokens(), .candidates = candidates, .slicer = parsed.slicer()}, repairer, Runner());
  EXPECT_EQ(applyEdits(parsed.tokens().text(), finding.edits), kept);
}

TEST(Search, GivesClassesTheirMembersBackWhenNoNameHelps) {
  const std::string text = "struct A { int hidden(); }; struct idle {}; A a;";
  FakeOracle oracle([](StringRef candidate) {
    return candidate.contains("hidden") ? sameIf(true) : rejecting(candidate, "a.cu(9): error: no match");
  });
  ParsedText parsed({text}, cudaLanguage(), {});
  const Candidates candidates = parsed.list(passNamed("unused-slice"), true, Runner());
  Repairer repairer(oracle);
  const Finding finding =
      search({.tokens = parsed.tokens(), .candidates = candidates, .slicer = parsed.slicer(), .slices = true},
             repairer, Runner());
  EXPECT_EQ(applyEdits(text, finding.edits), "struct A { int hidden(); };  A a;");
}

TEST(Locate, FindsTheInnermostFailingFunctionPastABrokenProbe) {
  std::string text = "inline void f0() {}\n";
  for (int number = 1; number < 100; ++number)
    text +=
        formatted("inline void f{}() {{ {} }\n", number, number > 60 ? formatted("f{}();", number - 1) : "");
  FakeOracle oracle([](StringRef candidate) {
    const std::size_t broken = candidate.find("{ f58(); }");
    if (broken == StringRef::npos)
      return sameIf(candidate.contains("f60()"));
    return rejecting(
        candidate, formatted("a.cu({}): error: inaccessible", candidate.take_front(broken).count('\n') + 1));
  });
  for (const unsigned jobs : {1, 5, 16}) {
    ParsedText parsed({text}, cudaLanguage(), {});
    const Candidates candidates = parsed.list(passNamed("all-probes"), true, Runner());
    Repairer repairer(oracle);
    Finding finding;
    locate({.tokens = parsed.tokens(), .candidates = candidates, .slicer = parsed.slicer(), .slices = true},
           repairer, Runner(jobs), finding);
    EXPECT_THAT(
        StringRef(applyEdits(text, finding.edits)).trim().str(),
        testing::MatchesRegex("inline void f60\\(\\) \\{  \\}\\s+void call\\w+\\(\\) \\{ f60\\(\\); \\}"));
    // With sixteen jobs it also tests the next level ahead.
    EXPECT_LT(repairer.tests(), jobs < 16 ? 25U : 100U);
  }
}

TEST(Schedule, KeepsNothingThatFailsAFurtherCheck) {
  FakeOracle oracle([](StringRef text) { return sameIf(text.contains("needle")); },
                    {[](StringRef text, const Runner &) { return sameIf(text.contains("thread")); }});
  Schedule::Settings settings{{cudaLanguage(), Runner(3)}};
  settings.trail.improved = [](const Source &source) {
    EXPECT_THAT(source.text, testing::HasSubstr("thread"));
  };
  Schedule schedule(oracle, settings);
  ASSERT_EQ(schedule.start({"int hay; int needle; int straw; int thread; int chaff;"}).verdict,
            Verdict::Same);
  schedule.shrink();
  EXPECT_THAT(wordsIn(schedule.trail().best().text), testing::IsSupersetOf({"needle", "thread"}));
  EXPECT_LE(schedule.trail().bestTokens(), 6U);
}

TEST(Schedule, PassesSideBySideGiveTheResultOfOneJob) {
  const auto reduced = [](unsigned jobs) {
    FakeOracle oracle([](StringRef text) {
      std::this_thread::sleep_for(std::chrono::microseconds(digestOf(text).back() % 4 * 500));
      return sameIf(text.contains("needle") && (text.contains("hay") || text.contains("straw")));
    });
    Schedule schedule(oracle, {{cudaLanguage(), Runner(jobs)}});
    schedule.start({"struct A { int hay, chaff; }; int f(A a, int straw) { a.chaff++; int needle = a.hay + "
                    "straw; return needle; }"});
    schedule.shrink();
    return schedule.trail().best().text;
  };
  EXPECT_EQ(reduced(6), reduced(1));
}

TEST(Schedule, TestsAPresumedTextOnlyIfNoSliceOfItFails) {
  const std::string whole = "inline int idle() { return 1 + 2 + 3 + 4; } __global__ void needle() {}";
  for (const bool fails : {true, false}) {
    std::atomic<int> wholeTests = 0;
    FakeOracle oracle([&](StringRef text) {
      wholeTests += text == whole ? 1 : 0;
      return sameIf(fails && text.contains("needle"));
    });
    Schedule schedule(oracle, {{cudaLanguage(), Runner()}});
    schedule.start({whole}, sameIf(true));
    EXPECT_EQ(schedule.confirm(), fails);
    EXPECT_EQ(wholeTests, fails ? 0 : 1);
  }
}

TEST(Schedule, ReducesWhatIsNotCppAtAll) {
  FakeOracle oracle([](StringRef text) { return sameIf(text.contains("needle")); });
  Schedule schedule(oracle, {{cudaLanguage(), Runner()}});
  EXPECT_EQ(schedule.start({"@ hay;"}).verdict, Verdict::Different);
  ASSERT_EQ(schedule.start({"@ hay (hay, [needle hay]) { hay; } hay;"}).verdict, Verdict::Same);
  schedule.shrink();
  EXPECT_EQ(StringRef(schedule.trail().best().text).trim(), "needle");
}

TEST(Edits, MergeWithoutOverlapAndKeepTheirOrigins) {
  std::mt19937 random(2); // NOLINT(bugprone-random-generator-seed): the test must repeat.
  const std::string text = "(a)(b)(c)(d)(e)(f)(g)(h)";
  Origins origins;
  for (Offset at = 0; at < text.size(); ++at)
    origins.note(at, {"file"}, at);
  for (int trial = 0; trial < 1000; ++trial) {
    EditSet set;
    std::string expected = text;
    for (int count = 0; count < 4; ++count) {
      const Offset begin = random() % 8;
      const Span span{3 * begin, 3 * std::min<Offset>(begin + 1 + random() % 3, 8)};
      if (set.add({erase(span)}))
        expected.replace(span.begin, span.size(), span.size(), '-');
    }
    const Source result = Source{text, origins}.after(set.finish(text));
    ASSERT_EQ(result.text, replaceAll(expected, "-", ""));
    for (Offset at = 0; at < result.text.size(); ++at)
      ASSERT_EQ(text[result.origins.at(at).line], result.text[at]);
  }
}

TEST(Edits, NewTextIsOfNoLine) {
  Source source{"ab"};
  source.origins.note(0, {"file"}, 7);
  const Origins after = source.after({insert(1, "x"), insert(2, "y")}).origins;
  EXPECT_EQ((std::vector{after.at(0).line, after.at(1).line, after.at(2).line, after.at(3).line}),
            (std::vector<unsigned>{7, 0, 7, 0}));
}

TEST(Edits, KeepTokensApartAndListsTidy) {
  EXPECT_EQ(applyCandidate("int*a", {erase({3, 4})}), "int a");
  EXPECT_EQ(applyCandidate("a-(-b)", {erase({2, 3}), erase({5, 6})}), "a- -b");
  const Tokens tokens("f(a, b, c)", cudaLexer);
  const auto items = tokens.items(1, 7);
  EXPECT_EQ(applyCandidate(tokens.text(), {tokens.eraseItem(items[1]), tokens.eraseItem(items[2])}), "f(a)");
}

} // namespace
} // namespace cushrink
