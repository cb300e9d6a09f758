#include "cushrink/investigation/wrong_code/code/access_watch.h"
#include "cushrink/investigation/wrong_code/code/instrument.h"
#include "cushrink/investigation/wrong_code/code/kernel.h"
#include "cushrink/investigation/wrong_code/code/variants.h"
#include "cushrink/investigation/wrong_code/gpu/difference.h"
#include "cushrink/investigation/wrong_code/launch/program.h"
#include "cushrink/investigation/wrong_code/launch/wrong_program.h"
#include "cushrink/investigation/wrong_code/verdict/sanitizer.h"
#include "cushrink/language/cuda/cuda.h"
#include "cushrink/language/ptx/flow.h"
#include "cushrink/language/ptx/hazards.h"
#include "cushrink/language/ptx/passes.h"
#include "cushrink/language/ptx/ptx.h"

#include <gmock/gmock.h>

namespace cushrink {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

template <class Value> Bytes bytesOf(const std::vector<Value> &values) {
  Bytes bytes(values.size() * sizeof(Value));
  std::memcpy(bytes.data(), values.data(), bytes.size());
  return bytes;
}

std::string entryWith(const std::string &body, const std::string &before = "") {
  return ".version 8.0\n.target sm_90\n.address_size 64\n" + before +
         ".visible .entry k(.param .u64 k_param_0)\n{\n.reg .pred %p<3>; .reg .b32 %r<4>; .reg .f32 %f<4>; "
         ".reg .b64 %rd<2>;\nld.param.u64 %rd1, [k_param_0];\n" +
         body + "\nret;\n}\n";
}

TEST(Difference, AWordThatVariesIsNoEvidenceAndThereIsNoTolerance) {
  const Memory actual = {bytesOf<float>({5, 1.0000001F})};
  const Differences found =
      compareMemory(actual, {{bytesOf<float>({2, 1})}, {bytesOf<float>({4, 1})}}, /*hasFloats=*/true);
  EXPECT_TRUE(found.differsInNoise);
  EXPECT_EQ(found.first.value_or(Difference()).offset, 4U);
}

TEST(Difference, NansAreAlikeOnlyWhereThereAreFloats) {
  const Memory actual = {bytesOf<int>({0x7fffffff})};
  const std::vector<Memory> expected = {{bytesOf<int>({0x7fc00000})}};
  EXPECT_FALSE(compareMemory(actual, expected, /*hasFloats=*/true).first);
  EXPECT_EQ(compareMemory(actual, expected, /*hasFloats=*/false).first,
            (Difference{0, 0, 0x7fc00000, 0x7fffffff}));
}

TEST(Flow, ARegisterMustBeSetOnEveryPath) {
  const std::string test = "mov.u32 %r1, %tid.x; setp.eq.u32 %p1, %r1, 0;\n";
  const std::string store = "st.global.u32 [%rd1], %r2;";
  EXPECT_EQ(ptx::countUnsetReads(entryWith(test + "mov.u32 %r2, 1; @%p1 bra L; mov.u32 %r2, 2; L: " + store)),
            0U);
  EXPECT_EQ(ptx::countUnsetReads(entryWith(test + "@%p1 bra L; mov.u32 %r2, 2; L: " + store)), 1U);
  EXPECT_EQ(ptx::countUnsetReads(entryWith(test + "L: add.u32 %r2, %r2, 1; @%p1 bra L; " + store)), 1U);
  EXPECT_EQ(ptx::countUnsetReads(entryWith("addc.u32 %r2, 1, 1; " + store)), 1U);
}

TEST(Flow, InlineAssemblyHasRegistersOfItsOwn) {
  const std::string reading = "{ .reg .b32 r<2>; st.global.u32 [%rd1], r1; }";
  EXPECT_EQ(ptx::countUnsetReads(entryWith("mov.u32 %r1, 1; " + reading)), 1U);
  EXPECT_EQ(ptx::countUnsetReads(entryWith(reading + reading)), 2U);
  EXPECT_EQ(ptx::countUnsetReads(entryWith("{ .reg .b32 r1; mov.u32 r1, 1; } " + reading)), 1U);
  EXPECT_EQ(ptx::countUnsetReads(entryWith("{ .reg .b32 r<2>; mov.u32 r1, 1; st.global.u32 [%rd1], r1; }")),
            0U);
}

TEST(Flow, AProductReadsItsAccumulatorsUnlessItsScaleIsZero) {
  const auto unsetWith = [](const std::string &scale) {
    return ptx::countUnsetReads(
        entryWith("wgmma.mma_async.sync.aligned.m64n8k16.f16.f16.f16 {%r1, %r2}, %rd1, %rd1, " + scale +
                  ", 1, 1, 0, 0;"));
  };
  EXPECT_EQ(unsetWith("0"), 0U);
  EXPECT_EQ(unsetWith("1"), 2U);
}

TEST(Flow, AResultIsOverwrittenOnlyIfNothingCanReadIt) {
  const auto overwrittenAcross = [](const std::string &between) {
    const Tokens tokens(entryWith("mov.u32 %r1, 0; " + between + " ld.global.u32 %r1, [%rd1];"), ptxLexer);
    return ptx::overwrittenIn(tokens, ptx::parse(tokens)).size();
  };
  EXPECT_EQ(overwrittenAcross("bar.sync 0;"), 1U);
  for (const char *between : {"@%p1", "@%p1 bra L;", "st.global.u32 [%rd1], %r1;"})
    EXPECT_EQ(overwrittenAcross(between), 0U) << between;
}

TEST(Races, AreWatchedInSharedMemoryOnlyWhereBarriersAloneOrderTheThreads) {
  const auto watchedWith = [](const std::string &barrier) {
    return withAccessWatch(
        entryWith("st.shared.v2.u32 [%r1+8], {%r2, %r3}; " + barrier + " @%p1 ld.shared.u16 %r2, [tile];",
                  ".shared .b8 tile[64];\n"),
        {.block = {64, 1, 1}});
  };
  EXPECT_THAT(watchedWith("bar.sync 0;").notedBy(bytesOf<int>({0, 1})), ElementsAre("ld.shared.u16 [tile]"));
  EXPECT_THAT(
      watchedWith("bar.sync 0;").ptx,
      testing::ContainsRegex("at, 8; call cushrink_meet, \\(%cushrink_at, 8, 1, 0,.*barriers, 1; bar.sync 0;"
                             ".*at, tile;.*@%p1 call cushrink_meet, \\(%cushrink_at, 2, 0, 0,"));
  EXPECT_THAT(watchedWith("bar.sync 1, 64;").ptx, Not(HasSubstr("cushrink_meet")));
}

TEST(Races, AreWatchedInGlobalMemoryWhereThereAreSeveralThreads) {
  const std::string text =
      entryWith("ld.param.u64 %rd1, [k_param_0]; ld.global.nc.u16 %r1, [%rd1]; ld.u16 %r2, [%rd1+4]; "
                "bar.sync 1, 64; st.volatile.global.u32 [%rd1], %r1; st.global.u32 [out], %r2;",
                ".global .b32 out;\n.entry cushrink_setup() { st.global.u32 [out+0], 1; }\n");
  for (const Launch &launch : {Launch{.block = {64, 1, 1}}, Launch{.grid = {2, 1, 1}}})
    EXPECT_THAT(withAccessWatch(text, launch).accesses,
                ElementsAre("ld.u16 [%rd1+4]", "st.global.u32 [out]"));
  EXPECT_EQ(withAccessWatch(text, {}).ptx, text);
}

TEST(UnsetMemory, IsNotedByTheLoadThatFindsItsFilling) {
  const AccessWatch watch = withAccessWatch(
      entryWith("mov.pred %p1, 1; @%p1 ld.local.v2.f32 {%f1, %f2}, [%rd1+8]; ld.local.u8 %r1, [%rd1]; "
                "st.local.u32 [%rd1], %r1; ld.global.nc.u64 %rd1, [%rd1];"),
      {});
  EXPECT_THAT(watch.accesses, ElementsAre("ld.local.v2.f32 [%rd1+8]", "ld.global.nc.u64 [%rd1]"));
  for (const char *check :
       {"@%p1 setp.eq.b32 %cushrink_unset, %f1, 2779096485; @%cushrink_unset st.global.u32 [cushrink_met+0]",
        "@%p1 setp.eq.b32 %cushrink_unset, %f2, 2779096485;",
        "%rd1, 11936128518282651045; @%cushrink_unset st.global.u32 [cushrink_met+4]"})
    EXPECT_THAT(watch.ptx, HasSubstr(check));
  EXPECT_THAT(watch.ptx, Not(HasSubstr("cushrink_meet")));
}

TEST(AnUnsetRegister, IsNotedOnThePathThatIsTaken) {
  const AccessWatch watch =
      withAccessWatch(entryWith("mov.u32 %r1, %tid.x; setp.eq.u32 %p1, %r1, 0; @%p1 bra L; mov.u32 %r2, 2;\n"
                                "L: mov.u32 %r3, %r2; @%p1 setp.le.u32 %p2, %r1, %r3;"),
                      {});
  EXPECT_THAT(watch.accesses, ElementsAre("mov.u32 %r2", "setp.le.u32 %r3"));
  for (const char *code :
       {"%r<4>; mov.pred %cushrink_lacks0, 1;", "mov.pred %cushrink_lacks0, 0; mov.u32 %r2, 2;",
        "mov.pred %cushrink_lacks1, %cushrink_lacks0; mov.u32 %r3, %r2;",
        "@%p1 mov.pred %cushrink_unset, %cushrink_lacks1; @%cushrink_unset st.global.u32 [cushrink_met+4]"})
    EXPECT_THAT(watch.ptx, HasSubstr(code));
}

TEST(AnUnsetRegister, MayBeAGuardOrTheCarryButIsNoParameter) {
  const std::string function = ".func f(.reg .b32 %given) { .reg .b32 %sum; add.u32 %sum, %given, 1; }\n";
  const AccessWatch watch =
      withAccessWatch(entryWith("@%p1 add.cc.u32 %r1, 1, 1; addc.u32 %r2, 1, 1;", function), {});
  EXPECT_THAT(watch.accesses, ElementsAre("add.cc.u32 %p1", "addc.u32 carry"));
  EXPECT_THAT(watch.ptx, HasSubstr(", 0; mov.pred %cushrink_unset, %cushrink_lacks0;"));
  EXPECT_THAT(watch.ptx, HasSubstr("@%p1 mov.pred %cushrink_lacks1, 0; @%p1 add.cc.u32"));
}

TEST(AMovedLaunch, TakesItsPointersAlongAndNothingElse) {
  constexpr Address pool = 0x302000000, moved = 0x400302000000, outside = pool + 4097;
  const Launch launch =
      movedElsewhere({.parameters = bytesOf<Address>({pool, 7, pool + 4096, outside}),
                      .regions = {{"", pool + 64, bytesOf<Address>({pool + 72, 0}), pool, 4096},
                                  {"table", 0x7f0000000000, bytesOf<Address>({pool + 64})}}});
  EXPECT_EQ(launch.parameters, bytesOf<Address>({moved, 7, moved + 4096, outside}));
  EXPECT_EQ(launch.regions[0].address, moved + 64);
  EXPECT_EQ(launch.regions[0].bytes, bytesOf<Address>({moved + 72, 0}));
  EXPECT_EQ(launch.regions[1].address, 0x7f0000000000);
  EXPECT_EQ(launch.regions[1].bytes, bytesOf<Address>({moved + 64}));
}

TEST(Clearing, CoversEachSharedVariableWithoutABranch) {
  const std::string cleared = withSharedMemoryCleared(
      entryWith("ret;", ".extern .shared .align 1024 .b8 tiles[];\n.shared .align 8 .b64 gates[3];\n"),
      {.block = {128, 1, 1}, .sharedBytes = 2 * 2048 + 32});
  EXPECT_THAT(cleared,
              testing::ContainsRegex("%fill_at, tiles;.*%fill_thread, 16,.*"
                                     "\nst.shared.v4.b32 .%fill_at\\+0.*\nst.shared.v4.b32 .%fill_at\\+2048.*"
                                     "%fill_thread, 2; @%fill_more st.shared.v4.b32 .%fill_at\\+4096.*"
                                     "%fill_at, gates;.*%fill_thread, 3; @%fill_more st.shared.b64 "
                                     ".%fill_at\\+0.*bar.sync 0;\nld.param"));
  EXPECT_THAT(cleared, Not(HasSubstr("bra")));
}

TEST(Hazards, AnAddressInSharedMemoryMustComeFromAVariable) {
  const auto hazardsWith = [](const std::string &start) {
    return ptx::hazardsIn(entryWith(start + " add.u32 %r2, %r1, 4; st.shared.u32 [%r2], 1;",
                                    ".shared .b8 tile[64];\n.global .b32 in = 1024;\n"));
  };
  EXPECT_THAT(hazardsWith("mov.u32 %r1, tile;"), IsEmpty());
  EXPECT_THAT(hazardsWith("mov.u32 %r1, 1024;"), ElementsAre("no variable: [%r2]"));
  EXPECT_THAT(hazardsWith("ld.global.u32 %r1, [in];"), ElementsAre("no variable: [%r2]"));
}

TEST(Hazards, ABarrierStandsBetweenAStoreAndALoadOfSharedMemory) {
  const std::string store = "stmatrix.sync.aligned.m8n8.x1.shared.b16 [tile], {1};";
  const std::string load = "ldmatrix.sync.aligned.m8n8.x1.shared.b16 {%r1}, [tile];";
  const auto hazardsOf = [](const std::string &body) {
    return ptx::hazardsIn(entryWith(body, ".shared .b8 tile[64];\n"));
  };
  EXPECT_THAT(hazardsOf(store + store + "bar.sync 0;" + load + load + "bar.sync 0;" + store), IsEmpty());
  EXPECT_THAT(hazardsOf("bar.sync 0;" + store + load), ElementsAre("no barrier: {%r1}"));
  EXPECT_THAT(hazardsOf(load + store), ElementsAre("no barrier: [tile]"));
}

TEST(Hazards, AsynchronousWorkNeedsEachOfItsFencesAndWaits) {
  const Words lines = {
      "mov.u64 %rd1, tile; cp.async.ca.shared.global [tile], [%rd2], 4;",
      "cp.async.commit_group;",
      "cp.async.wait_group 0;",
      "st.shared.u32 [tile], 1;",
      "fence.proxy.async.shared::cta;",
      "bar.sync 0;",
      "wgmma.fence.sync.aligned;",
      "wgmma.mma_async.sync.aligned.m64n8k16.f16.f16.f16 {%r1, %r2}, %rd1, %rd1, 0, 1, 1, 0, 0;",
      "wgmma.commit_group.sync.aligned;",
      "wgmma.wait_group.sync.aligned 0;",
      "st.global.u32 [%rd2], %r1;"};
  const auto hazardsOf = [](const Words &kept) {
    return ptx::hazardsIn(entryWith(llvm::join(kept, "\n"), ".shared .b8 tile[64];\n"));
  };
  EXPECT_THAT(hazardsOf(lines), IsEmpty());
  for (const int dropped : {1, 2, 4, 5, 6, 8, 9}) {
    Words kept = lines;
    kept.erase(kept.begin() + dropped);
    EXPECT_THAT(hazardsOf(kept), Not(IsEmpty())) << lines[dropped];
  }
  const auto hazardsWith = [&](std::ptrdiff_t before, const char *line) {
    Words more = lines;
    more.insert(more.begin() + before, line);
    return hazardsOf(more);
  };
  EXPECT_THAT(hazardsWith(6, "mov.b32 %r2, 0;"), IsEmpty());
  EXPECT_THAT(hazardsWith(7, "mov.b32 %r2, 0;"), ElementsAre("no wgmma.fence: %r2"));
  EXPECT_THAT(hazardsWith(7, "add.s64 %rd1, %rd1, 2;"), IsEmpty());
  EXPECT_THAT(hazardsWith(9, "bar.sync 0; st.shared.u32 [tile], 2;"), ElementsAre("no wait: [tile]"));
  EXPECT_THAT(hazardsWith(10, "bar.sync 0; st.shared.u32 [tile], 2;"), IsEmpty());
}

TEST(Guards, GoWhereAllThreadsAgree) {
  const std::string text = entryWith("@%p1 mov.u32 %r1, 1; @!%p1 mov.u32 %r1, 2; @%p2 mov.u32 %r1, 3;");
  const auto read = [](const std::string &, StringRef) { return std::string("\0\1\1\0\1\1", 6); };
  const Candidates candidates = passes::settlePtxGuards(Tokens(text, ptxLexer), read);
  ASSERT_EQ(candidates.size(), 2U);
  EXPECT_THAT(applyEdits(text, candidates[0].edits), Not(HasSubstr("@%p1")));
  EXPECT_THAT(applyEdits(text, candidates[0].edits), HasSubstr("%r1, 1;"));
  EXPECT_THAT(applyEdits(text, candidates[1].edits), Not(HasSubstr("%r1, 2;")));
}

TEST(KernelAlone, KeepsWhatTheEntryNeedsAndNothingElse) {
  const std::string module =
      entryWith("ld.global.u32 %r1, [used];", ".global .u32 used;\n.global .u32 spare;\n") +
      ".visible .entry other()\n{\nret;\n}\n";
  const std::string alone = kernelAlone(module, "k").value_or(Source()).text;
  EXPECT_THAT(alone, HasSubstr(".entry cushrink_kernel(.param .u64 cushrink_param_0)"));
  EXPECT_THAT(alone, HasSubstr(".u32 used;"));
  EXPECT_THAT(alone, Not(testing::ContainsRegex("spare|other")));
  EXPECT_FALSE(kernelAlone(module, "missing"));
}

TEST(Habits, NameWhatMakesAComparisonMeaningless) {
  EXPECT_EQ(habitsOf(entryWith("red.global.add.u32 [%rd1], 1;")).excuse, "");
  EXPECT_THAT(habitsOf(entryWith("red.global.add.f32 [%rd1], 0f3F800000;")).excuse, HasSubstr("atomically"));
  EXPECT_THAT(habitsOf(entryWith("mov.u32 %r1, %clock;")).excuse, HasSubstr("clock"));
  EXPECT_THAT(habitsOf(entryWith("ld.acquire.sys.u32 %r1, [%rd1];")).refusal, HasSubstr("wait for the host"));
}

TEST(Variants, ExactArithmeticLeavesNothingToFuseOrApproximate) {
  const Source exact = withExactArithmetic({entryWith(
      "mul.f32 %f1, %f2, %f2; add.rz.f32 %f1, %f1, %f2; div.full.f32 %f3, %f1, %f2; add.s32 %r1, 1, 1;")});
  EXPECT_THAT(exact.text,
              HasSubstr("mul.rn.f32 %f1, %f2, %f2; add.rz.f32 %f1, %f1, %f2; div.rn.f32 %f3, %f1, "
                        "%f2; add.s32"));
}

TEST(Variants, FillingSetsWhatWasUnset) {
  const std::string filled = withFilling(entryWith("st.global.u32 [%rd1], %r2;"), 0xA5);
  EXPECT_THAT(filled, HasSubstr("mov.b32 %r2, 2779096485;"));
  EXPECT_EQ(ptx::countUnsetReads(filled), 0U);
}

TEST(Instrument, TheUndoLogSeesGlobalStoresAndLoadsOnlyWhenAsked) {
  const std::string kernel = entryWith(
      "ld.global.v2.u32 {%r1, %r2}, [%rd1+8]; st.shared.u32 [%r1], 0; @%p1 st.global.u16 [%rd1], 0;");
  EXPECT_THAT(withUndoLog(kernel, /*reads=*/false),
              HasSubstr("@%p1 call cushrink_touch, (%cushrink_address, 2);"));
  EXPECT_EQ(StringRef(withUndoLog(kernel, /*reads=*/false)).count("(%cushrink_address, "), 1U);
  EXPECT_THAT(withUndoLog(kernel, /*reads=*/true),
              HasSubstr("%rd1, 8; call cushrink_touch, (%cushrink_address, 8);"));
}

TEST(Instrument, GuardsHoldAnAccessToTheVariablesOfItsSpace) {
  const std::string guarded = withGuards(
      entryWith(
          ".local .b8 depot[24]; mov.u64 %rd1, depot; st.local.u32 [%rd1+-4], 0; ld.shared.u32 %r1, [%r2];",
          ".extern .shared .b8 tile[];\n"),
      {}, 1);
  EXPECT_THAT(guarded, testing::ContainsRegex("at, -4;[^\n]*from, depot;[^\n]*size, 24;[^\n]*\nst.local"));
  EXPECT_THAT(guarded, testing::ContainsRegex("from, tile;[^\n]*%dynamic_smem_size;[^\n]*\nld.shared"));
}

TEST(Instrument, GuardsRefuseAPointerStoredInAnInt) {
  const auto guarded = [](const std::string &store) {
    return withGuards(entryWith(store, ".global .u32 cell;\n"), {}, 1);
  };
  EXPECT_THAT(guarded("st.global.u64 [cell], %rd1;"), HasSubstr("mov.pred %cushrink_wrong, 1;"));
  EXPECT_THAT(guarded("st.global.u16 [cell+2], 0;"), Not(HasSubstr("mov.pred %cushrink_wrong, 1;")));
}

TEST(Earlier, EachThreadOfEachBlockHasACellAndALoopStaysWhole) {
  const std::string text =
      entryWith("L: neg.s32 %r1, %r2; @%p1 bra L; bar.sync 0; st.global.u32 [%rd1], %r1;");
  const Candidates candidates =
      passes::storeEarlierInPtx(Tokens(text, ptxLexer), {{"ctaid.y", 2}, {"tid.x", 32}});
  ASSERT_EQ(candidates.size(), 1U);
  const std::string stored = applyCandidate(text, candidates.front().edits);
  EXPECT_THAT(stored, testing::ContainsRegex(
                          "\\[512\\];.*%ctaid.y;.*%tid.x; mad.lo.u32 %thread, %thread, 32,.*bra L;"));
  EXPECT_THAT(stored, Not(HasSubstr("bar.sync")));
}

TEST(Sums, CanStartAtALaterProduct) {
  const std::string product = "wgmma.mma_async.sync.aligned.m64n8k16.f16.f16.f16 {%r1, %r2}, %rd1, ";
  const std::string text = entryWith(product + "%rd1, 0, 1, 1, 0, 0; " + product + "%rd0, %p1, 1, 1, 0, 0;");
  const Candidates candidates = passes::restartPtxSums(Tokens(text, ptxLexer));
  ASSERT_EQ(candidates.size(), 1U);
  EXPECT_EQ(applyCandidate(text, candidates.front().edits),
            entryWith(" " + product + "%rd0, 0, 1, 1, 0, 0;"));
}

TEST(LaunchProgram, NeedsNamesForTheDeviceLambdasOfOneFunction) {
  const Source named = withNamedLambdas(
      {"template <class F> void run(F); void f(int n) { run([] __device__(int a) { return a; });"
       " run([n] __device__() { return n; }); run([] { return 3; }); }"},
      *cudaLanguage(), Runner());
  EXPECT_THAT(named.text,
              testing::ContainsRegex("struct Lambda52_ .*struct Lambda93_ .*void "
                                     "f.*run\\(Lambda52_\\{\\}\\); run\\(Lambda93_\\{n\\}\\); run\\(\\[\\]"));
  EXPECT_TRUE(namesLambda("_Z1kIZ4mainEUliE_EvT_"));
  EXPECT_FALSE(namesLambda("_Z1kI9Lambda52_EvT_"));
}

TEST(LaunchProgram, IsWrittenAndReadBack) {
  constexpr std::uint64_t address = 0x7f0000000000;
  const Launch launch{
      "_Z1kPii", 0,
      {2, 1, 1}, {4, 2, 1},
      0,         bytesOf<std::uint64_t>({address + 4, 7}),
      {0, 8},    {{"", address, bytesOf<int>({0, 5, 0})}, {"table", address + 256, bytesOf<int>({9})}}};
  const Source source{"__constant__ int table; __global__ void k(int *, int); int main() { return 1; }"};
  const std::string text = programFor(source, launch).value_or(Source()).text;
  EXPECT_THAT(text, HasSubstr("__managed__ int table;"));
  EXPECT_THAT(text, HasSubstr("cushrink_memory0[1] = 5;\n((int *)&table)[0] = 9;\nk<<<2, dim3(4, 2, "
                              "1)>>>((int*)((char *)cushrink_memory0 + 4), 7);"));
  const Replayable back = replayableOf(text).value_or(Replayable());
  EXPECT_EQ(back.launch.kernel, "k");
  EXPECT_EQ(back.launch.block, launch.block);
  EXPECT_THAT(narrowed({text}, launch, {{3, 1, 0}}).text, HasSubstr("k<<<1, 1>>>"));
  EXPECT_THAT(withCheck(text, "table", "u32", bytesOf<int>({-40}), 0), HasSubstr("return table != -40;"));
}

} // namespace
} // namespace cushrink
