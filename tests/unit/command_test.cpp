#include "cushrink/compiler/command/command_line.h"
#include "cushrink/compiler/command/option_files.h"
#include "cushrink/compiler/nvcc/steps.h"
#include "cushrink/language/cuda/inline_headers.h"
#include "cushrink/language/cuda/line_markers.h"
#include "cushrink/process/reaper.h"
#include "cushrink/process/shell.h"
#include "cushrink/system/error.h"

#include <gmock/gmock.h>

#include <random>

namespace cushrink {
namespace {

std::string normalised(StringRef line, const fs::path &folder = "/project") {
  return llvm::join(parseCommand(splitShell(line), folder).words(), " ");
}

TEST(Command, LosesFrontsAndOutputs) {
  EXPECT_EQ(normalised("ccache /cuda/bin/nvcc -forward-unknown-to-host-compiler -DA=1 -isystem=/inc -O3 "
                       "\"--generate-code=arch=compute_80,code=[sm_80]\" -MD -MT a.o -MF a.d -x cu -c a.cpp "
                       "-o a.o --threads 4"),
            "/cuda/bin/nvcc -forward-unknown-to-host-compiler -DA=1 -isystem=/inc -O3 "
            "--generate-code=arch=compute_80,code=[sm_80] -x cu -c a.cpp");
  EXPECT_EQ(
      normalised(
          "sccache nvcc --generate-dependencies-with-compile --dependency-output a.d -t4 -c a.cu -oa.o"),
      "nvcc -c a.cu");
  EXPECT_EQ(normalised("nvcc -Xcompiler -fPIC,-MMD,-MF,a.d -c a.cu"), "nvcc -Xcompiler=-fPIC -c a.cu");
}

TEST(Command, KnowsWhichOptionsTakeAValue) {
  EXPECT_EQ(parseCommand({"nvcc -lto -lm a.cu"}, "/").without("-l").flags(), Words{"-lto"});
  EXPECT_EQ(
      parseCommand({"ptxas -Werror a.ptx -pic true -func-maxrregcount 32 -sanitize memcheck"}, "/").inputs,
      Words{"a.ptx"});
  EXPECT_EQ(normalised("nvcc --future-option fast a.cu --future-flag b.cu"),
            "nvcc --future-option fast --future-flag a.cu b.cu");
  EXPECT_EQ(normalised(R"(nvcc -Wp,-MD,a.d -Xcompiler '-fPIC,-Wp\,-MMD\,b.d' -c a.cu)"),
            "nvcc -Xcompiler=-fPIC -c a.cu");
}

TEST(Command, SplitsAnOptionFileAsNvccDoes) {
  EXPECT_EQ(splitNvidiaOptionFile(R"(-DA='x' -DB="p q" -DC=\"s\" -DD=\\\"s\\\" -DE=a\ b)"),
            (Words{"-DA='x'", "-DB=p q", "-DC=s", R"(-DD=\"s\")", "-DE=a b"}));
}

TEST(PastedLine, NeedsAShellOnlyForShellSyntax) {
  EXPECT_EQ(wordsToRun({"$ cd b && nvcc -c \\\n 'a;.cu'"}), (Words{"cd", "b", "&&", "nvcc", "-c", "a;.cu"}));
  for (const char *line :
       {"nvcc -c a.cu 2>&1 | tee log", ": && nvcc -c a.cu && :", "nvcc $FLAGS a.cu", "make -j8"})
    EXPECT_EQ(wordsToRun({line}).back(), line);
  EXPECT_EQ(wordsToRun({"make", "a b", "&&", "make", "install"}).back(), "make 'a b' && make install");
}

TEST(InlineHeaders, CopiesEachOnceAndLeavesConditionsToTheCompiler) {
  const ScratchFolder folder;
  constexpr int depth = 40;
  for (int level = 0; level < depth; ++level)
    writeFile(folder / formatted("{}.h", level),
              formatted("#ifndef H{0}\n#define H{0}\n#include \"{1}.h\"\n#include \"{1}.h\"\n#endif\n", level,
                        level + 1));
  writeFile(folder / formatted("{}.h", depth), "#pragma once\nint deepest;\n");
  const std::string own = "#include <vector>\n#if A\nint a;\n#elif B\nint b;\n#endif\n#if 0\n#endif\n";
  writeFile(folder / "a.cu", "#include \"0.h\"\n" + own);
  const Source source = inlineHeaders(folder / "a.cu", {});
  EXPECT_EQ(StringRef(source.text).count("deepest"), 1U);
  EXPECT_THAT(source.text, testing::EndsWith(own));
  EXPECT_EQ(source.origins.at(source.text.find("int b")).line, 6U);
}

TEST(Command, ReadsFolderVariablesAndHiddenFlags) {
  const Command command = parseCommand(
      {"cd build && CPATH=/x NVCC_APPEND_FLAGS='-G -keep' NVCC_PREPEND_FLAGS=-w nvcc -c a.cu"}, "/project");
  EXPECT_EQ(command.folder, "/project/build");
  EXPECT_EQ(command.environment, Words{"CPATH=/x"});
  EXPECT_EQ(command.flags(), (Words{"-w", "-c", "-G"}));
}

TEST(Command, ExpandsOptionFilesAndRefusesEndlessOnes) {
  const ScratchFolder folder;
  writeFile(folder / "a.rsp", "\xEF\xBB\xBF-I\"my dir\"\r\n-optf b.rsp");
  writeFile(folder / "b.rsp", "-DB");
  writeFile(folder / "loop.rsp", "--options-file=loop.rsp");
  EXPECT_EQ(normalised("nvcc --options-file a.rsp a.cu", folder.path()), "nvcc -Imy dir -DB a.cu");
  EXPECT_THROW(normalised("nvcc -optf loop.rsp a.cu", folder.path()), Error);
  EXPECT_THROW(normalised("nvcc -optf none.rsp a.cu", folder.path()), Error);
}

TEST(Command, AnAddedOptionReplacesThoseItContradicts) {
  const Command command = parseCommand(
      {"nvcc -gencode arch=compute_80,code=sm_80 -gencode=arch=compute_90,code=sm_90 --std=c++17 -dc a.cu"},
      "/");
  EXPECT_EQ(command.with({"-arch=sm_90", "-std=c++20", "-ptx"}).flags(),
            (Words{"-arch=sm_90", "-std=c++20", "-ptx"}));
}

TEST(Shell, QuotingRoundTrips) {
  std::mt19937 random(1); // NOLINT(bugprone-random-generator-seed): the test must repeat.
  constexpr StringRef alphabet = "a $`'\"\\\n\t()*;#=\xC3\xA9";
  for (int trial = 0; trial < 2000; ++trial) {
    Words words(random() % 4);
    for (std::string &word : words)
      for (unsigned length = random() % 6; length > 0; --length)
        word += alphabet[random() % alphabet.size()];
    ASSERT_EQ(splitShell(joinShell(words), {"a=expanded"}), words);
  }
}

TEST(Steps, ExpandVariablesAndKeepEachStepsOutput) {
  const auto steps = parseSteps(
      "#$ CICC_PATH=/my cuda/bin\n#$ gcc -E a.cu -o \"a.cpp1.ii\"\n"
      "#$ \"$CICC_PATH/cicc\" -arch compute_90 \"a.cpp1.ii\" -o a.ptx\nBroken\n# --error 0x1 --\n");
  ASSERT_EQ(steps.size(), 2U);
  EXPECT_EQ(steps[1].words.front(), "/my cuda/bin/cicc");
  EXPECT_EQ(steps[1].stage, Stage::Cicc);
  EXPECT_EQ(steps[1].architecture(), "sm_90");
  EXPECT_EQ(steps[1].output, "Broken\n");
  EXPECT_EQ(producerOf(steps, steps[1], ".ii"), steps.data());
}

TEST(LineMarkers, UnescapeNames) {
  EXPECT_EQ(filesIn("# 0 \"<built-in>\"\n# 1 \"a \\\"b\\\" \\303\\251.cu\" 1 3\nint x;\n"),
            Words{"a \"b\" \xC3\xA9.cu"});
}

} // namespace
} // namespace cushrink
