#include "cushrink/logs/triage.h"
#include "cushrink/process/reaper.h"

#include <gmock/gmock.h>

namespace cushrink {
namespace {

const fs::path logs = fs::path(CUSHRINK_CASES) / "logs";

Words digest(const Triage &triage) {
  Words lines;
  for (const Incident &incident : triage.incidents) {
    const auto &failure = incident.observation.failure;
    const std::string name = incident.file.substr(incident.file.find_last_of("/\\") + 1);
    lines.push_back(failure ? formatted("{} {} {}", name, nameOf(failure->stage), nameOf(failure->kind))
                            : formatted("{} {}", name, nameOf(incident.observation.result)));
  }
  return lines;
}

Triage triageText(StringRef text) {
  const ScratchFolder folder;
  writeFile(folder / "log", text);
  return triageLog(folder / "log");
}

TEST(Triage, CountsEachFailureOfTritonOnce) {
  const Triage triage =
      triageText(R"(python: /triton/lib/Locality.cpp:220: void f(): Assertion `isLocal()' failed.
module {
}
app.py:30:0: error: Failures have been detected while processing an MLIR pass pipeline
app.py:30:0: note: Pipeline failed while executing [`TritonGPULocality` on 'builtin.module' operation]: see above
Traceback (most recent call last):
  File "/site/triton/backends/nvidia/compiler.py", line 316, in make_ttgir
    pm.run(mod)
RuntimeError: PassManager::run failed
  File "/site/triton/backends/nvidia/compiler.py", line 350, in make_llir
    pm.run(mod)
IndexError: map::at
LLVM ERROR: failed to parse IR
Aborted (core dumped)
)");
  EXPECT_EQ(digest(triage),
            (Words{"app.py triton internal-error", " triton internal-error", " triton internal-error"}));
  EXPECT_EQ(triage.incidents.front().observation.failure.value_or(Failure()).pass, "TritonGPULocality");
}

TEST(Triage, Ninja) {
  const Words expected = {"flux.cu cicc crash", "mesh.cu no-answer", "io.cu ordinary-error",
                          "limiter.cu cicc verifier", "sort.cu unknown crash"};
  const std::string text = readFile(logs / "ninja-nightly.log");
  EXPECT_EQ(digest(triageText(text)), expected);
  EXPECT_EQ(digest(triageText("\xEF\xBB\xBF" + replaceAll(StringRef(text).rtrim(), "\n", "\r\n"))), expected);
  EXPECT_EQ(digest(triageText(replaceAll(text, " ", "\u00a0"))), expected);
  EXPECT_EQ(digest(triageText(replaceAll(text, "2026-", "build\tCompile\t2026-"))), expected);
}

/// The folder of each failure's command.
Words foldersIn(StringRef log) {
  Words folders;
  for (const Incident &incident : triageText(log).incidents)
    folders.push_back(incident.command && incident.observation.failure ? incident.command->folder : "none");
  return folders;
}

TEST(Triage, FollowsMakeBehindAnyPrefixAndInAnyLanguage) {
  for (const auto &[entering, leaving, error] :
       {std::tuple(": Entering directory '{}'", ": Leaving directory '{}'",
                   ": *** [Makefile:2: k.o] Error 139"),
        {": Verzeichnis „{}“ wird betreten", ": Verzeichnis „{}“ wird verlassen",
         ": *** [Makefile:2: k.o] Fehler 139"},
        {"\u00a0: on entre dans le répertoire «\u00a0{}\u00a0»",
         "\u00a0: on quitte le répertoire «\u00a0{}\u00a0»", ": *** [Makefile:2 : k.o] Erreur 139"},
        {": 进入目录“{}”", ": 离开目录“{}”", ": *** [Makefile:2：k.o] 错误 139"}})
    for (const char *prefix : {"", "2026-01-02T03:04:05Z cuda-build ", "<gpu job 7> "})
      EXPECT_EQ(foldersIn(formatted(
                    "{0}make[1]{1}\n{0}make[2]{2}\n{0}make[2]{3}\n{0}nvcc -c k.cu -o k.o\n{0}make[1]{4}\n",
                    prefix, formatted(entering, "/my src"), formatted(entering, "/other"),
                    formatted(leaving, "/other"), error)),
                Words{"/my src"})
          << prefix << entering;
}

TEST(Triage, TakesTheFolderFromBazel) {
  EXPECT_EQ(
      foldersIn(
          "ERROR: /w/BUILD:3:13: Compiling k.cu failed: (Exit 139): nvcc failed: error executing command\n"
          "  (cd /cache/execroot/main && \\\n  exec env - \\\n    PATH=/bin \\\n  /cuda/bin/nvcc -c k.cu -o "
          "out/k.o)\n"
          "# Configuration: 5ab3\n# Execution platform: @@platforms//host:host\nSegmentation fault\n"),
      Words{"/cache/execroot/main"});
}

TEST(Triage, KeepsDockersStagesApartAndPassesOverItsSummary) {
  const std::string failure =
      "1.20 nvcc -c k.cu -o k.o\n{0}2.31 Segmentation fault\n{0}2.32 make: *** [Makefile:2: k.o] Error 139\n";
  EXPECT_EQ(
      foldersIn(
          "#8 0.11 make: Entering directory '/kernels'\n#9 0.12 make: Entering directory '/tools'\n#8 " +
          formatted(failure.c_str(), "#9 2.00 g++ -c t.cpp\n#8 ") +
          "------\n > [gpu 3/3] RUN make -C /kernels:\n" + formatted(failure.c_str(), "") +
          "------\nERROR: failed to solve: process \"/bin/sh -c make\" did not complete successfully: exit "
          "code: 2\n"),
      Words{"/kernels"});
}

TEST(Triage, ReadsWhatSccacheSays) {
  EXPECT_EQ(digest(triageText("sccache nvcc -c k.cu -o k.o\nsccache: Compiler killed by signal 11\n"
                              "cicc terminated (signal: 11)make: *** [Makefile:2: k.o] Error 254\n")),
            Words{"k.cu cicc crash"});
}

TEST(Triage, AccessViolation) {
  const Json failure = toJson(triageLog(logs / "windows-access-violation.log"))["failures"].at(0);
  EXPECT_EQ(failure["failure"]["pass"], "Live Variable Analysis");
  EXPECT_EQ(failure["failure"]["function"], "surface_fit(double*, double*)");
  EXPECT_EQ(failure["reduce"], "cushrink reduce -- nvcc -O3 -arch sm_35 surface_fit.cu");
}

TEST(Triage, InterleavedProjectsInUtf16) {
  const Triage triage = triageLog(logs / "msbuild-phinode-utf16.log");
  EXPECT_EQ(digest(triage), (Words{"light_pass.cu cicc verifier", "window.cpp ordinary-error"}));
  EXPECT_EQ(toJson(triage)["failures"][0]["toolkit"]["version"], "6.0");
}

TEST(Triage, AdvisoryInGbk) {
  const Triage triage = triageLog(logs / "msbuild-advisory-gbk.log");
  EXPECT_EQ(triage.failures(), 0U);
  EXPECT_THAT(toSummary(triage), testing::HasSubstr("cushrink reduce --match 'Cannot tell what pointer "
                                                    "points to, assuming global memory space' states.cu"));
}

TEST(Triage, LogsAsOtherToolsWriteThem) {
  struct Expected {
    const char *log, *failure, *word, *folder;
  };
  for (const auto &[log, failure, word, folder] : std::vector<Expected>{
           {"pip-indented.log", "scatter.cu cicc crash", "--expt-relaxed-constexpr", ""},
           {"gitlab-timestamps.log", "advect.cu ptxas internal-error", "-DTIDES_ORDER=5", ""},
           {"jenkins-timestamps.log", "staple.cu unknown internal-error", "-DCOLOURS=3",
            "/srv/jenkins/lattice/gpu"},
           {"vscode-cmake-tools.log", "shade.cu cicc internal-error", "--use_fast_math", ""},
           {"buildkite-escapes.log", "channelize.cu unknown crash", "-DTAPS=64", "/var/builds/radio/out"},
           {"rotated.log.gz", "ewald.cu ptxas crash", "-lineinfo", ""},
           {"pasted-curly-quotes.log", "denoise.cu cicc crash", "-DRADIUS=7", ""},
           {"visual-studio-without-nvcc.log", "springs.cu ptxas crash", "-maxrregcount=96", "D:\\src\\cloth"},
           {"numba-linker.log", " ptxas internal-error", "", ""},
           {"triton-ptxas-error.log", "tmpk3v9x1qa.ptx ptxas internal-error", "--gpu-name=sm_90a", ""},
           {"make-continuations.log", "align.cu cicc crash", "-DBAND_WIDTH=33", ""},
           {"findcuda-generated.log", "cost_volume.cu cicc crash", "", ""},
           {"make-parallel.log", "tree.cu cicc crash", "-DMULTIPOLE=8", ""},
           {"make-leaving-directory.log", "migrate.cu ptxas crash", "-Ithird_party/segy",
            "/home/dev/seismic"},
           {"batch-file-echo.log", "erode.cu cicc crash", "-DOCTAVES=9", "D:\\src\\terrain"},
           {"latin1-paths.log", "température.cu cicc crash", "-I../bibliothèque",
            "/home/dev/modèles/écoulement"}}) {
    SCOPED_TRACE(log);
    const Triage triage = triageLog(logs / log);
    ASSERT_EQ(digest(triage), Words{failure});
    const LoggedCommand command = triage.incidents[0].command.value_or(LoggedCommand{.words = {""}});
    EXPECT_THAT(command.words, testing::Contains(word));
    EXPECT_EQ(command.folder, folder);
  }
}

TEST(Triage, AProgramOfTheUsersThatCrashesIsNoCompiler) {
  EXPECT_EQ(digest(triageLog(logs / "own-test-segfaults.log")), Words());
  for (const char *log :
       {"nvcc a.cu -o a\n./a\nSegmentation fault\nmake: *** [Makefile:2: a] Error 139\n",
        "$ nvcc a.cu\n$ ./a.out\na.out: a.cu:3: int main(): Assertion `x' failed.\nAborted\n",
        "FAILED: run_tests\ncd /b && ./tests\nSegmentation fault (core dumped)\n"})
    EXPECT_EQ(triageText(log).failures(), 0U) << log;
}

TEST(Triage, ReadsPastAnyPrefix) {
  for (const char *prefix : {"Jan  5 10:11:12 node7 job[41]: ", "builder-1  | ", "#12 34.56 ",
                             "[10:11:12] : [Step 2/3] ", "  3: ", "> "})
    EXPECT_EQ(digest(triageText(formatted("{0}nvcc -c a.cu\n{0}Segmentation fault\n", prefix))),
              Words{"a.cu unknown crash"})
        << prefix;
}

TEST(Triage, ParallelMakesInTwoFolders) {
  const Triage triage = triageText("make[1]: Entering directory '/a'\nmake[1]: Entering directory '/b'\nnvcc "
                                   "-c x.cu -o x.o\nnvcc -c y.cu -o y.o\n"
                                   "Segmentation fault\nmake[1]: *** [Makefile:4: x.o] Error 139\nmake[1]: "
                                   "Leaving directory '/a'\nmake: *** [Makefile:2: a] Error 2\n");
  ASSERT_EQ(digest(triage), Words{"x.cu unknown crash"});
  EXPECT_EQ(triage.incidents[0].command->folder, "/a");
}

TEST(Triage, OneBadSurrogateLosesOneCharacter) {
  std::string log = readFile(logs / "msbuild-phinode-utf16.log");
  EXPECT_EQ(triageText(log.substr(2)).failures(), 1U);
  EXPECT_EQ(triageText(log.insert(20, "\x00\xD8", 2)).failures(), 1U);
}

TEST(Triage, ParallelMakeNamesTheTargetAfterwards) {
  const Triage triage = triageText("nvcc -c a.cu -o a.o\nnvcc -c b.cu -o b.o\nSegmentation fault\nmake: *** "
                                   "[Makefile:4: a.o] Error 139\n");
  EXPECT_EQ(digest(triage), Words{"a.cu unknown crash"});
}

} // namespace
} // namespace cushrink
