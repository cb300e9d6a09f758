#include "cushrink/failure/classify.h"
#include "cushrink/failure/identity.h"
#include "cushrink/failure/symptom.h"
#include "cushrink/system/error.h"

#include <gmock/gmock.h>

#include <csignal>

namespace cushrink {
namespace {

Observation seen(const std::string &output, int status = 1, Stage stage = Stage::Unknown) {
  return classify({.status = status, .output = output}, {stage});
}

std::string verdict(const std::string &output, int status = 1, Stage stage = Stage::Unknown) {
  const Observation observation = seen(output, status, stage);
  return observation.failure
             ? formatted("{} {}", nameOf(observation.failure->stage), nameOf(observation.failure->kind))
             : nameOf(observation.result).str();
}

std::string signature(const Observation &observation) {
  return observation.failure.value_or(Failure()).signature;
}

TEST(Classify, TellsTritonsFailuresByPassAndPlace) {
  const auto of = [](const std::string &words, StringRef pass) {
    return signature(seen(formatted("{}\na.py:3:0: note: Pipeline failed while executing [`{}` on "
                                    "'builtin.module' operation]: see above\n",
                                    words, pass),
                          1, Stage::Triton));
  };
  const std::string cast =
      "python: /llvm/Casting.h:566: auto cast(From) [with To = Tensor]: Assertion `isa<To>(Val)' failed.";
  EXPECT_NE(of(cast, "Coalesce"), of(cast, "Pipeline"));
  EXPECT_NE(of(cast, "Coalesce"), of(replaceAll(cast, "Tensor", "Pointer"), "Coalesce"));
  EXPECT_EQ(of("a.py:9:1: error: 'tt.load' op cannot take ('f32')", "Convert"),
            of("b.py:2:7: error: 'tt.load' op cannot take ('tensor<4xi1>')", "Convert"));
  EXPECT_NE(of("a.py:9:1: error: 'tt.load' op is illegal", "Convert"),
            of("a.py:9:1: error: 'tt.dot' op is illegal", "Convert"));
  EXPECT_EQ(verdict("no such layout\nUNREACHABLE executed at /src/Layout.cpp:41!", 134, Stage::Triton),
            "triton internal-error");
  const std::string frame = "  File \"/site/triton/backends/nvidia/compiler.py\", line 9, in make_llir\n";
  EXPECT_EQ(verdict(frame + "IndexError: map::at", 1, Stage::Triton), "triton internal-error");
  EXPECT_EQ(
      verdict(frame + "  File \"/site/triton/knobs.py\", line 2, in get\nRuntimeError: Cannot find ptxas", 1,
              Stage::Triton),
      "ordinary-error");
  EXPECT_EQ(verdict("triton.runtime.errors.OutOfResources: out of resource: shared memory", 1, Stage::Triton),
            "ordinary-error");
}

TEST(Classify, KnowsEveryShape) {
  const std::vector<std::pair<std::string, std::string>> shapes = {
      {"Segmentation fault (core dumped)", "unknown crash"},
      {"nvcc error   : 'cudafe++' died due to signal 6", "cudafe++ crash"},
      {"nvcc : error : 'cicc' died with status 0xC0000005 (ACCESS_VIOLATION)", "cicc crash"},
      {"nvcc error   : 'ptxas' died with status 0xC00000FD", "ptxas crash"},
      {"sh: line 1: 4711 Segmentation fault      (core dumped) ptxas -arch=sm_80 a.ptx", "ptxas crash"},
      {"RuntimeError: `ptxas` raised SIGSEGV", "ptxas crash"},
      {"ERROR: ptxas exited with code 3221225477", "ptxas crash"},
      {"ptxas exited with non-zero error code 139, output: ", "ptxas crash"},
      {"ptxas exited with non-zero error code 65280, output: ptxas fatal   : (C7907) Internal compiler "
       "error.",
       "ptxas internal-error"},
      {"PHINode should have one entry for each predecessor of its parent basic block!", "cicc verifier"},
      {"Instruction does not dominate all uses!\n  %a = add i32 %b, 1\nBroken function found, compilation "
       "aborted!",
       "cicc verifier"},
      {"Call parameter type does not match function signature!\n<unnamed>: parse Invalid record (Producer: "
       "'LLVM7')",
       "cicc verifier"},
      {"Error: Broken function found, compilation aborted!", "cicc verifier"},
      {"LLVM ERROR: Cannot select: 0x1234: i32 = bitcast", "cicc internal-error"},
      {"a.cu(3): Error #3246 : Internal Compiler error (codegen): \"bad\" [project.vcxproj]",
       "cicc internal-error"},
      {"a.cu(12): internal error: assertion failed at: \"il_to_str.c\", line 3655 in form_array_declarator",
       "unknown internal-error"},
      {"ptxas fatal   : (C7600) Register allocation failed with register count of '255'",
       "ptxas internal-error"},
      {"ptxas fatal   : Memory allocation failure", "ptxas out-of-memory"},
      {"nvlink fatal   : Internal error: overlapping offsets", "nvlink internal-error"},
      {"nvlink error   : Size doesn't match for '_Z1fv$2' in 'a.o'\nnvlink fatal   : merge_elf failed",
       "nvlink link-error"},
      {"nvlink error   : Size doesn't match for 'table' in 'a.o'", "ordinary-error"},
      {"nvcc error   : 'cicc' died due to signal 13", "no-answer"},
      {"CPU time limit exceeded (core dumped)", "no-answer"},
      {"nvcc error   : 'cicc' died due to signal 25", "no-answer"},
      {"nvcc error   : 'cicc' died with status 0xC0000135", "unsupported"},
      {"sh: 1: /cuda/nvvm/bin/cicc: not found", "unsupported"},
      {"nvlink error   : Undefined reference to 'f' in 'a.o'", "ordinary-error"},
      {"nvcc error   : 'cicc' died due to signal 9 (Kill signal)", "no-answer"},
      {"nvcc error   : 'cicc' died due to signal 2", "no-answer"},
      {"a.cu:1:1: fatal error: error writing to a.ii: No space left on device", "no-answer"},
      {"ptxas fatal   : Value 'sm_20' is not defined for option 'gpu-name'", "unsupported"},
      {"host_config.h:143:2: error: #error -- unsupported GNU version! gcc versions later than 13",
       "unsupported"},
      {"a.cu(19): error: identifier \"internal_error_count\" is undefined\n  puts(\"internal error: "
       "Segmentation fault\");",
       "ordinary-error"},
      {"a.cu(2): error: static assertion failed with \"Broken module found\"", "ordinary-error"},
  };
  for (const auto &[output, expected] : shapes)
    EXPECT_EQ(verdict(output), expected) << output;
}

TEST(Classify, TheVerifiersReasonOutranksTheCrashAfterIt) {
  EXPECT_EQ(verdict("A reason nobody has seen yet!\ni32 %x\nSegmentation fault", 139, Stage::Cicc),
            "cicc verifier");
}

TEST(Classify, AnErrorOfCiccWithoutAPlaceIsItsBackEnds) {
  for (const char *output : {"error: A reason nobody has seen yet", "Error: A reason nobody has seen yet"}) {
    EXPECT_EQ(verdict(output, 1, Stage::Cicc), "cicc internal-error");
    EXPECT_EQ(verdict(output, 1, Stage::Host), "ordinary-error");
  }
  for (const char *output :
       {"a.cu(2): Error: Formal parameter space overflowed", "a.h(107) Error: unsupported operation",
        "Command-line error: invalid macro definition: 1"})
    EXPECT_EQ(verdict(output, 1, Stage::Cicc), "ordinary-error") << output;
}

TEST(Classify, NamesAKillFromOutside) {
  EXPECT_THAT(classify({Ending::Signalled, SIGKILL}, {Stage::Cicc}).cause,
              testing::HasSubstr("cicc was killed from outside"));
}

TEST(Signature, IgnoresPlacesAndCounters) {
  const auto assertion = [](const char *file, int line) {
    return signature(seen(formatted(
        "{}({}): internal error: assertion failed at: \"lexical.c\", line {} in find", file, line, line)));
  };
  EXPECT_EQ(assertion("a.cu", 3), assertion("b.h", 22316));
  EXPECT_NE(signature(seen("Error: Internal Compiler Error (codegen): \"a\"")),
            signature(seen("Error: Internal Compiler Error (codegen): \"b\"")));
}

TEST(Signature, OfACrashIsItsCallers) {
  const auto crash = [](const std::vector<std::uint64_t> &addresses) {
    CrashStack stack{"cicc", SIGSEGV, {}};
    for (const std::uint64_t address : addresses)
      stack.frames.push_back({address, address / 16});
    return signature(
        classify({.ending = Ending::Signalled, .status = SIGSEGV, .crash = stack}, {Stage::Cicc}));
  };
  EXPECT_EQ(crash({0x10, 0x20, 0x30, 0x40}), crash({0x90, 0x20, 0x21, 0x30, 0x80}));
  EXPECT_NE(crash({0x10, 0x20, 0x30}), crash({0x10, 0x50, 0x30}));
  EXPECT_TRUE(seen("Segmentation fault", 139).failure.value_or(Failure()).weak);
}

TEST(Identity, AddressesCountOnlyWithinOneBuild) {
  const Failure here{.stage = Stage::Cicc, .reason = "SIGSEGV", .signature = "here"};
  const Failure there{.stage = Stage::Cicc, .reason = "SIGSEGV", .signature = "there"};
  Bug bug(here);
  EXPECT_EQ(bug.likenessOf(here), Likeness::Same);
  EXPECT_EQ(bug.likenessOf(there), Likeness::Alike);
  EXPECT_EQ(bug.likenessOf(there, Build::Other), Likeness::Perhaps);
  EXPECT_EQ(bug.likenessOf({.stage = Stage::Ptxas, .reason = "SIGSEGV", .signature = "here"}),
            Likeness::Unlike);
  bug.learn(there);
  EXPECT_EQ(bug.likenessOf(there), Likeness::Same);
}

TEST(Pattern, OfAReasonThatStartsWithANameMatchesOnlyThatMessage) {
  const Pattern pattern(expressionFor(withoutParticulars("'sym' is defined 2 times")));
  EXPECT_TRUE(pattern.firstLineIn("ptxas error : 'other' is defined 13 times"));
  EXPECT_FALSE(pattern.firstLineIn("ptxas error : Parsing error near 'x'"));
  EXPECT_THROW(Pattern(""), Error);
}

TEST(Pattern, IsEcmascript) {
  for (const char *expression : {R"(a(?=b))", R"((a)b\1)", R"(\u0061[^]a)", "[[:d:]]|ab", R"(\/?ab)"})
    EXPECT_TRUE(Pattern(expression).firstLineIn("aba")) << expression;
  EXPECT_FALSE(Pattern("a(?!b)b").firstLineIn("ab"));
  EXPECT_TRUE(Pattern("x.*end").firstLineIn("x" + std::string(100'000, ' ') + "end"));
}

} // namespace

} // namespace cushrink
