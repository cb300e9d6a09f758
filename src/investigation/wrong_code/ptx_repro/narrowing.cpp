#include "cushrink/investigation/wrong_code/ptx_repro/narrowing.h"

#include "cushrink/investigation/wrong_code/code/instrument.h"
#include "cushrink/investigation/wrong_code/code/kernel.h"
#include "cushrink/investigation/wrong_code/code/variants.h"
#include "cushrink/language/ptx/ptx.h"

namespace cushrink {
namespace {

constexpr unsigned warpThreads = 32;

/// Reads of `special` give a constant, or with `adds` their own value and that.
Source shifted(Source ptx, StringRef special, const Shape &by, bool adds) {
  for (const auto [axis, amount] : llvm::zip(StringRef("xyz"), by))
    if (const unsigned value = amount; !adds || value != 0)
      ptx = withSpecialRegister(ptx, formatted("{}.{}", special, axis), [&](StringRef name) {
        return adds ? formatted("add.u32 {0}, {0}, {1};", name, value) : std::to_string(value);
      });
  return ptx;
}

/// The driver refuses any other block than the one that this directive names.
Source withAnyBlock(const Source &ptx) {
  const Tokens tokens(ptx.text, ptxLexer);
  Edits edits;
  for (int at = 0; at < tokens.size(); ++at)
    if (tokens[at] == "reqntid")
      edits.push_back({tokens.span(at), "maxntid"});
  return ptx.after(edits);
}

Shape lastOf(const Shape &shape) { return {shape[0] - 1, shape[1] - 1, shape[2] - 1}; }

class Narrower {
public:
  Narrower(const Accusation &accusation, const Assembler &assembler, const Runner &runner)
      : best{accusation.code.twinText(), accusation.wrong}, builds_(accusation.builds), assembler_(assembler),
        runner_(runner), habits_(habitsOf(best.ptx.text)) {
    best.ptx = best.ptx.after(assembler.versionEditFor(best.ptx.text, runner));
  }

  Narrowed best;

  void narrowGrid() {
    const Launch &launch = best.wrong.launch;
    const Source sized = shifted(best.ptx, "nctaid", launch.grid, /*adds=*/false);
    for (const bool adds : {false, true})
      if (launch.grid != Shape{1, 1, 1} && launch.cluster[0] <= 1)
        take(shifted(sized, "ctaid", lastOf(launch.grid), adds), &Launch::grid, {1, 1, 1});
  }

  void narrowBlock() {
    const Narrowed before = best;
    const Builds buildsBefore = builds_;
    const Launch &launch = best.wrong.launch;
    // Warps that are not there never reach a barrier with a count, or a wgmma.
    if (launch.block == Shape{1, 1, 1} ||
        containsAny(best.ptx.text, {"wgmma", "mbarrier", "setmaxnreg", "tcgen05"}) ||
        !take(shifted(withAnyBlock(best.ptx), "ntid", launch.block, /*adds=*/false), &Launch::block,
              launch.block))
      return;
    if (builds_.fate != Fate::Hangs)
      shrinkShape(best.wrong, &Launch::block, builds_, habits_.usesWarps ? warpThreads : 1);
    const Shape last = lastOf(launch.block);
    const Shape warp = {last[0] / warpThreads * warpThreads, last[1], last[2]};
    if (habits_.usesWarps || !(take(shifted(best.ptx, "tid", last, false), &Launch::block, {1, 1, 1}) ||
                               take(shifted(best.ptx, "tid", last, true), &Launch::block, {1, 1, 1})))
      if (warp != Shape())
        take(shifted(best.ptx, "tid", warp, true), &Launch::block, {launch.block[0] - warp[0], 1, 1});
    // A thread that is gone may have set shared memory for one that stays.
    if (habits_.cooperates && !isSteady()) {
      best = before;
      builds_ = buildsBefore;
    }
  }

  void trim() {
    if (const auto tracer = habits_.needsCover
                                ? std::nullopt
                                : assembler_.build(withUndoLog(best.ptx.text, true), false, runner_).module)
      trimMemory(best.wrong, *tracer, *builds_.replayer);
  }

private:
  /// Whether no word depends on unset memory, or on the order of the threads.
  bool isSteady() const {
    const Launch &launch = best.wrong.launch;
    const auto expected = builds_.replayer->run(builds_.reference, ownKernelName, launch);
    return expected &&
           llvm::all_of(variantsOf(best.ptx.text, launch, assembler_, runner_), [&](const auto &variant) {
             const auto seen = variant ? builds_.replayer->run(*variant, ownKernelName, launch) : expected;
             return seen && !compareMemory(*seen, {*expected}, builds_.reference.hasFloats).first;
           });
  }

  bool take(const Source &ptx, Shape Launch::*shape, Shape value) {
    std::array<std::optional<Module>, 2> modules;
    runner_.forEach(
        2, [&](std::size_t at) { modules.at(at) = assembler_.build(ptx.text, at == 0, runner_).module; });
    if (!modules[0] || !modules[1])
      return false;
    const Builds builds{*modules[0],  *modules[1],   builds_.replayer,
                        builds_.fate, builds_.tries, ownKernelName};
    Launch launch = best.wrong.launch;
    launch.*shape = value;
    const std::optional<Difference> found = builds.differenceAt(launch, best.wrong.difference);
    if (!found || found->expected != best.wrong.difference.expected)
      return false;
    best = {ptx, {std::move(launch), *found}};
    builds_ = builds;
    return true;
  }

  Builds builds_;
  const Assembler &assembler_;
  const Runner &runner_;
  Habits habits_;
};

} // namespace

Narrowed narrowLaunch(const Accusation &accusation, const Assembler &assembler, const Runner &runner) {
  Narrower narrower(accusation, assembler, runner);
  narrower.narrowGrid();
  narrower.trim();
  narrower.narrowBlock();
  narrower.trim();
  return std::move(narrower.best);
}

} // namespace cushrink
