#include "cushrink/language/ptx/running.h"

#include "cushrink/language/ptx/flow.h"
#include "cushrink/language/ptx/passes.h"
#include "cushrink/language/ptx/ptx.h"
#include "cushrink/syntax/comments.h"

namespace cushrink {
namespace {

Language::Traits runningTraits() {
  using namespace passes;
  using enum Pass::Trait;
  // `parse` lists these by their names, which gives their edits the graph.
  constexpr Pass::OnAst listed = nullptr;
  static const auto table = std::to_array<Pass>({
      {"comments", removeComments, Bulk | Always},
      {"ptx-guards", listed, Bulk | Always},
      {"ptx-unreachable", removeUnreachablePtx, Always},
      {"ptx-overwritten", removeOverwrittenPtx, Bulk | Always},
      {"ptx-dead", removeDeadPtx, Slices | Always},
      {"ptx-earlier", listed, Ordered},
      {"ptx-effects", listed, Bulk | Ordered},
      {"ptx-sums", listed, 0},
      {"ptx-branches", listed, Ordered},
      {"ptx-values", listed, 0},
      {"ptx-operands", listed, 0, 100'000},
      {"ptx-instructions", removePtxInstructions, Ordered, 10'000},
      {"ptx-functions", removePtxFunctions, Bulk | Ordered | Always},
      {"ptx-unused", removeUnusedPtx, Bulk | Always},
  });
  return {"ptx", ".ptx", ptxLexer, table};
}

class RunningPtx : public Language {
public:
  explicit RunningPtx(PtxLaunch launch) : Language(runningTraits()), launch_(std::move(launch)) {}

  std::string format(const std::string &text) const override { return plain_->format(text); }
  bool isAuthorsName(const Tokens &tokens, int at) const override {
    return plain_->isAuthorsName(tokens, at);
  }
  bool isFixed(const Tokens &tokens, int at) const override { return plain_->isFixed(tokens, at); }

  std::optional<Review> review(const std::string &text, const Runner & /*runner*/) const override {
    Review review = {};
    countOf(review, Flaw::UninitialisedRead) = ptx::countUnsetReads(text);
    return review;
  }

  Listing parse(const std::string &text, const Clues & /*clues*/, const Words &wanted, bool withGraph,
                const Runner &runner) const override {
    using namespace passes;
    const Tokens tokens(text, ptxLexer, &runner.stop());
    Listing listing;
    if (withGraph)
      listing.graph = ptx::dependenciesOf(tokens, ptx::parse(tokens));
    const auto read = [&](const std::string &probe, StringRef variable) {
      return launch_.read(probe, variable, runner);
    };
    for (const std::string &name : wanted)
      listing.candidates[name] = name == "ptx-earlier"    ? storeEarlierInPtx(tokens, launch_.axes)
                                 : name == "ptx-sums"     ? restartPtxSums(tokens)
                                 : name == "ptx-guards"   ? settlePtxGuards(tokens, read)
                                 : name == "ptx-effects"  ? removePtxEffects(tokens)
                                 : name == "ptx-branches" ? settlePtxBranches(tokens)
                                 : name == "ptx-values"   ? replacePtxByValues(tokens, read)
                                                          : bypassPtxInstructions(tokens);
    return listing;
  }

private:
  PtxLaunch launch_;
  SharedLanguage plain_ = ptxLanguage();
};

} // namespace

SharedLanguage runningPtx(PtxLaunch launch) { return std::make_shared<RunningPtx>(std::move(launch)); }

} // namespace cushrink
