#include "cushrink/batch/triage.h"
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

TEST(Triage, Ninja) {
  const Words expected = {"flux.cu cicc crash", "mesh.cu no-answer", "io.cu ordinary-error",
                          "limiter.cu cicc verifier", "sort.cu unknown crash"};
  const std::string text = readFile(logs / "ninja-nightly.log");
  EXPECT_EQ(digest(triageText(text)), expected);
  EXPECT_EQ(digest(triageText("\xEF\xBB\xBF" + replaceAll(StringRef(text).rtrim(), "\n", "\r\n"))), expected);
  EXPECT_EQ(digest(triageText(replaceAll(text, " ", "\u00a0"))), expected);
  EXPECT_EQ(digest(triageText(replaceAll(text, "2026-", "build\tCompile\t2026-"))), expected);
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

TEST(Triage, ParallelMakeNamesTheTargetAfterwards) {
  const Triage triage = triageText("nvcc -c a.cu -o a.o\nnvcc -c b.cu -o b.o\nSegmentation fault\nmake: *** "
                                   "[Makefile:4: a.o] Error 139\n");
  EXPECT_EQ(digest(triage), Words{"a.cu unknown crash"});
}

} // namespace
} // namespace cushrink
