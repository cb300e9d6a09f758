#include "cushrink/batch/folder.h"
#include "cushrink/batch/summary.h"
#include "cushrink/explain/diff.h"
#include "cushrink/explain/flakiness.h"
#include "cushrink/explain/user_line.h"
#include "cushrink/language/cuda/cuda.h"
#include "cushrink/report/explorer_link.h"
#include "cushrink/report/markup.h"
#include "cushrink/report/output_folder.h"
#include "cushrink/system/error.h"
#include "fake_compiler.h"

#include <gmock/gmock.h>
#include <llvm/Support/Base64.h>

namespace cushrink {
namespace {

using testing::HasSubstr;
using testing::Not;

const std::string hostile = "a'b\"$(touch hacked)`touch hacked`\n```<script>|&";

TEST(Sweep, TellsOfHolesInTheRange) {
  Sweep sweep;
  for (const auto [minor, letter] : llvm::enumerate(StringRef("UCFFCFO")))
    sweep.toolkits.push_back(
        {{{}, formatted("12.{}.1", minor)}, {}, static_cast<CellResult>(StringRef("FOCEU").find(letter))});
  EXPECT_EQ(sweep.history(),
            "Fails on CUDA 12.2 to 12.3 and 12.5. Fails in another way on 12.6. Compiles on 12.1 and 12.4. "
            "It came in with 12.2, was fixed in 12.4 and came back in 12.5.");
}

TEST(Sweep, NamesAReleaseOnlyIfTheOneBeforeItWasTried) {
  Sweep sweep;
  for (const auto &[version, fails] :
       {std::pair("12.2.1", false), {"12.4.1", true}, {"12.6.1", true}, {"12.8.1", false}})
    sweep.toolkits.push_back({{{}, version}, {}, fails ? CellResult::SameFailure : CellResult::Compiles});
  EXPECT_EQ(sweep.history(),
            "Fails on CUDA 12.4 and 12.6. Compiles on 12.2 and 12.8. It came in at some point after "
            "12.2, by 12.4 and was fixed in 12.8.");
}

TEST(Sweep, RepeatsAFlakyFailureAsOftenAsItsRateNeeds) {
  EXPECT_EQ((Rate{8, 8}.runsToTrust()), 1);
  EXPECT_EQ((Rate{9, 16}.runsToTrust()), 8);
  int runs = 0;
  const TryCommand trial = repeating({3, 16}, {}, [&](const Command &, const Conditions &, const Runner &) {
    return Observation{++runs == 25 ? Result::Fails : Result::Compiles};
  });
  EXPECT_EQ(trial({}, Runner()).result, Result::Fails);
}

TEST(WordFilter, StopsTheUsersWordsWhereverTheyStand) {

  // Joined here, since a word that this program spells is not secret.
  const std::string secret = std::string("ok") + "apis";
  WordFilter filter({secret, secret + "2", "failure"});
  filter.allow(secret + "2");
  EXPECT_EQ(
      filter.pass({"the failure\n" + secret, "/home/" + secret + "/a", "_Z6" + secret + "v", secret + "2"}),
      (Json{"the failure\nwithheld", "/home/withheld/a", "withheld", secret + "2"}));
}

TEST(Sweep, TellsTwoSilentCrashesApartOnOneBackEnd) {
  const Failure known{
      .stage = Stage::Cicc, .reason = "SIGSEGV", .signature = "here", .architecture = "sm_80"};
  Failure other = known;
  other.signature = "there";
  const FakeCompiler fake([](const std::string &, const Command &, const Conditions &) { return Outcome(); });
  const Task task{fake.command({"-arch=sm_80"}), {"nvcc", "1.0.0"}, {}, Runner()};
  std::map<std::string, CellResult> results;
  for (const Cell &cell : sweep(task, Bug(known), [&](const Command &command, const Runner &) {
                            return Observation{Result::Fails, command.has("-lineinfo") ? known : other};
                          }).flags)
    results[cell.variation.label()] = cell.result;
  EXPECT_EQ(results["-lineinfo"], CellResult::SameFailure);
  EXPECT_EQ(results["-G"], CellResult::OtherFailure);
  EXPECT_EQ(results["-arch=sm_120"], CellResult::SameFailure);
}

TEST(Sweep, CallsNothingFixedThatTheOriginalStillShows) {
  const Failure failure{.stage = Stage::Cicc, .reason = "SIGSEGV"};
  Sweep sweep;
  for (const int minor : {0, 1, 2, 3, 4})
    sweep.toolkits.push_back({{formatted("{}/nvcc", minor), formatted("12.{}.1", minor)},
                              {},
                              minor == 0 ? CellResult::SameFailure : CellResult::Compiles});
  const Task task{parseCommand({"nvcc -c a.cu"}, "/"), sweep.toolkits.front().toolkit, {}, Runner()};
  int compiles = 0;
  confirmOnOriginal(sweep, task, Bug(failure), /*everywhere=*/false,
                    [&](const Command &command, const Runner &) {
                      ++compiles;
                      return command.program < "3" ? Observation{Result::Fails, failure} : Observation();
                    });
  EXPECT_EQ(compiles, 3);
  EXPECT_THAT(sweep.history(),
              HasSubstr("was fixed in 12.3. On 12.1, 12.2 the original fails but this repro does not"));
}

TEST(Diff, IsUnified) {
  EXPECT_EQ(unifiedDiff("a", "1\n2\n3\n4\n", "b", "1\n2\n3\nx\n4\n"),
            "--- a\n+++ b\n@@ -2,3 +2,4 @@\n 2\n 3\n+x\n 4\n");
}

TEST(Markup, TextStaysText) {
  EXPECT_EQ(codeBlock("a\n```\nb"), "````\na\n```\nb\n````\n");
  EXPECT_EQ(inlineCode("a`b\nc"), "`` a`b c ``");
  EXPECT_EQ(markdownText("<b>|x\n*y_z*"), "\\<b\\>\\|x \\*y_z\\*");
  EXPECT_EQ(xmlText("\xEF\xBF\xBF"), "\uFFFD");
  EXPECT_EQ(xmlText("<a \"&\x01\xFF>"), "&lt;a &quot;&amp;\xEF\xBF\xBD&gt;");
}

TEST(Script, PassesEveryCharacterOn) {
  const ScratchFolder folder;
  writeFile(folder / "repro.cu", "");
  writeAtomically(folder / "nvcc", "#!/bin/sh\nprintf %s \"$1\"\n", true);
  const Command command{"nvcc", {}, {}, defaultCompiler().parse({"-DX=" + hostile}).options, {"repro.cu"}};
  writeFile(folder / "repro.sh",
            command.compiler->scriptCall(command).finding + command.compiler->scriptCall(command).line);
  EXPECT_EQ(run({{"sh", "repro.sh"}, folder.path(), {"NVCC=./nvcc"}}).output, "-DX=" + hostile);
}

TEST(ExplorerLink, CarriesTheSource) {
  const std::string link =
      explorerLink({"int a; // ~~~~~~\n", parseCommand({"nvcc -ptx -G repro.cu"}, "/"), languages().front()},
                   {{}, "13.0.88"});
  std::vector<char> bytes;
  ASSERT_FALSE(llvm::errorToBool(llvm::decodeBase64(
      replaceAll(replaceAll(StringRef(link).rsplit('/').second, "-", "+"), "_", "/"), bytes)));
  const Json session = Json::parse(bytes)["sessions"][0];
  EXPECT_EQ(session["source"], "int a; // ~~~~~~\n");
  EXPECT_EQ(session["compilers"][0], (Json{{"id", "nvcc130u2"}, {"options", "-G"}}));
}

TEST(OutputFolder, ProtectsOtherRunsAndOtherPeoplesFiles) {
  const ScratchFolder folder;
  writeFile(folder / "notes.txt", "mine");
  {
    OutputFolder first(folder.path());
    EXPECT_THAT([&] { const OutputFolder second(folder.path()); },
                testing::ThrowsMessage<Error>(HasSubstr("another cushrink")));
    first.save({}, {});
  }
  EXPECT_EQ(readFile(folder / "notes.txt"), "mine");
  writeFile(folder / "repro.cu", "mine too");
  EXPECT_THAT([&] { const OutputFolder again(folder.path()); },
              testing::ThrowsMessage<Error>(HasSubstr("not written by cushrink")));
}

TEST(OwnedFolder, TouchesOnlyWhatItHasWrittenAndIsUnchanged) {
  const ScratchFolder folder;
  writeFile(folder / "logs/theirs", "a");
  for (const char *name : {"logs/ours", "logs/edited", "deep/er/ours"})
    OwnedFolder(folder.path()).write(name, "b");
  writeFile(folder / "logs/edited", "c");
  fs::create_symlink("nowhere", folder / "link");
  const OwnedFolder later(folder.path());
  for (const char *name : {"logs/theirs", "logs/edited", "link", "logs"})
    EXPECT_THROW(later.write(name, "d"), Error) << name;
  later.remove("");
  EXPECT_EQ(filesBelow(folder.path(), ""),
            (std::vector<fs::path>{OwnedFolder::ledgerName, "logs/edited", "logs/theirs"}));
  EXPECT_FALSE(isFolder(folder / "deep"));
}

TEST(Stored, ABatchFolderWithoutALedgerIsTakenOver) {
  const ScratchFolder folder;
  writeFile(folder / "summary.json", toText({{"schema", 1}, {"generator", "cushrink 0.1.0"}}));
  writeFile(folder / "summary.md", "# cushrink: 1 compiler bug in 2 failed compiles");
  writeFile(folder / "index.html", "<title>What cushrink found</title>");
  writeFile(folder / "parts/1-of-2.json", toText({{"schema", 1}, {"shard", 1}}));
  writeFile(folder / "parts/bom.json", toText({{"schema", 1}, {"shard", 1}}));
  filesOfBatch(folder.path()).write("summary.json", "new");
  EXPECT_EQ(filesOfBatch(folder.path()).filesIn(""),
            (std::vector<fs::path>{"parts/1-of-2.json", "summary.json", "summary.md"}));
}

TEST(Summary, DoesNotCountAsBugsWhatIsNotToldApart) {
  Part part;
  for (const char *id : {"a1", "a2", "a3"})
    part.groups.push_back(
        {id, {.stage = Stage::Ptxas, .signature = "ptxas:internal-error", .weak = true}, {{id}}});
  const Json summary = summarise(part, ScratchFolder().path(), Json(), 0);
  EXPECT_EQ(summary["counts"]["new"], 1);
  EXPECT_THAT(summaryAsText(summary, "out"), HasSubstr("3 of the failures are not yet told apart"));
}

TEST(Stored, SchemaOneStillOpens) {
  const ScratchFolder folder;
  writeFile(folder / "a.failure.json",
            R"({"schema": 1, "toolkit": {"version": "13.0.88"}, "seconds": 1.5, "output": "",
    "command": {"program": "nvcc", "folder": "/src", "environment": ["A=1"], "flags": ["-c"], "inputs": ["a.cu"]},
    "failure": {"stage": "cicc", "kind": "crash", "message": "Segmentation fault", "signature": "cicc:crash:1-2",
                "reason": "SIGSEGV", "weak_signature": false, "pass": null, "architecture": "sm_80"},
    "files": {"/src/a.cu": "00ff"}})");
  const Record record = readRecord(folder / "a.failure.json");
  EXPECT_EQ(record.command.words(), (Words{"nvcc", "-c", "a.cu"}));
  EXPECT_EQ(record.failure.phrase(), "cicc crashes");
  EXPECT_EQ(record.files.at(Product::of(record.command).source), "00ff");

  writeFile(folder / "out/repro.cu", "int a;");
  writeFile(folder / "out/.cushrink-state.json", R"({"schema": 1, "files": ["repro.cu"],
    "progress": {"signature": "cicc:crash:1-2", "text": "int a;",
                 "origins": {"files": [{"name": "/src/a.cu", "role": 2}], "runs": [0, 0, 7]}}})");
  const Source saved = OutputFolder(folder / "out").savedProgress().value_or(OutputFolder::Progress()).source;
  EXPECT_EQ(saved.text, "int a;");
  ASSERT_EQ(saved.origins.at(4).line, 7U);
  EXPECT_EQ(saved.origins.at(4).file->role, Origins::Role::Source);
}

TEST(Stored, ANewerSchemaIsRefusedByName) {
  const ScratchFolder folder;
  writeFile(folder / "a.json", R"({"schema": 2})");
  EXPECT_THAT([&] { readStored(folder / "a.json", 1); },
              testing::ThrowsMessage<Error>(HasSubstr("newer cushrink")));
}

TEST(Groups, AWeakSignatureAloneJoinsNothing) {
  const auto record = [](const std::string &signature, bool weak, const std::string &content,
                         double seconds) {
    return Record{content,   {},
                  "13.0.88", {.kind = Kind::Verifier, .signature = signature, .weak = weak},
                  seconds,   {{"/a.cu", content}}};
  };
  const auto strong = groupRecords({record("s", false, "slow", 9), record("s", false, "quick", 1)});
  ASSERT_EQ(strong.size(), 1U);
  EXPECT_EQ(strong[0].occurrences.front().record, "quick");
  EXPECT_EQ(
      groupRecords({record("w", true, "1", 1), record("w", true, "2", 1), record("w", true, "2", 1)}).size(),
      2U);
  EXPECT_TRUE(reprosAgree("struct A { long a; }; A b;", "struct B { int c; }; B d = {};"));
  EXPECT_FALSE(reprosAgree("union A { char a; }; extern A b; A *c = &b;",
                           "template <class T> void f(T *a) { a->~T(); }"));
}

TEST(Summary, MarksNewKnownAndFixedAndEscapes) {
  const ScratchFolder folder;
  const auto group = [](const std::string &id) {
    return Group{id, {.message = hostile, .reason = id}, {{hostile + id, "13.0.88"}}};
  };
  const Json before = summarise({{group("a"), group("b"), group("d")}}, folder.path(), {}, 0);
  const Json after =
      summarise({{group("b"), group("c")}, {hostile}, {{hostile + "a"}}}, folder.path(), before, 0);
  EXPECT_EQ(after["bugs"][0]["status"], "known");
  EXPECT_EQ(after["bugs"][1]["status"], "new");
  EXPECT_EQ(after["fixed"][0]["id"], "a");
  EXPECT_EQ(after["not_seen"][0]["id"], "d");
  EXPECT_EQ(summarise({{group("d")}}, folder.path(), after, 0)["bugs"][0]["status"], "known");
  EXPECT_THAT(summaryAsJunit(after), HasSubstr(R"(tests="5" failures="1" skipped="3")"));
  for (const std::string &text : {summaryAsHtml(after), summaryAsJunit(after), summaryAsMarkdown(after)})
    EXPECT_THAT(text, Not(HasSubstr("`<script>")));
}

TEST(UsersLine, IsAStatementRatherThanALongerHeadingInAClass) {
  for (const char *member : {"int x;", "enum { size = sizeof(int) }; int x;"}) {
    const ScratchFolder folder;
    Reduction reduction;
    reduction.repro.language = cudaLanguage({});
    Source &source = reduction.source;
    source.text = formatted(
        "struct A {{\nA(int a, int b, int c) : x(a) {{}\n{} };\nvoid f(A *p) {{\n*p = A(1, 2, 3);\n}\n",
        member);
    writeFile(folder / "a.cu", source.text);
    for (const auto [number, line] : llvm::enumerate(linesOf(source.text)))
      source.origins.note(line.data() - source.text.data(),
                          {(folder / "a.cu").string(), Origins::Role::Source}, number + 1);
    EXPECT_EQ(usersLineOf(reduction, {}, Runner()).value_or(SourceLine()).line, 5) << member;
  }
}

} // namespace
} // namespace cushrink
