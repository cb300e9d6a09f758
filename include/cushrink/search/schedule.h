#pragma once

#include "cushrink/search/agenda.h"
#include "cushrink/search/parsed_text.h"
#include "cushrink/search/refusals.h"
#include "cushrink/search/search.h"
#include "cushrink/search/trail.h"

namespace cushrink {

struct PassTally {
  std::size_t tests = 0;
  std::int64_t tokensRemoved = 0;
  double seconds = 0;
};

/// Runs the passes to a fixed point, spending tests where they pay: at first only on edits that stand to
/// remove a good part of the text, and on ever smaller ones as those run out.
class Schedule {
public:
  struct Settings {
    Trail::Settings trail;
    /// The place in the user's files where the original fails, if that is known.
    std::string failingFile;
    unsigned failingLine = 0;
    /// What the compiler says of that line.
    std::string message;
    bool wholeProgram = false;
    /// Told after each test, from one thread at a time.
    std::function<void(std::size_t tokens, std::size_t tests)> tested = [](std::size_t, std::size_t) {};
  };

  Schedule(Oracle &oracle, Settings settings)
      : oracle_(oracle), settings_(std::move(settings)), agenda_{oracle.steering(), settings_.wholeProgram},
        trail_(oracle, settings_.trail), repairer_(oracle) {}

  /// Tests the first text, and parses it meanwhile. Only after `Verdict::Same` is there anything to shrink.
  /// A `presumed` answer stands in for that test, and `confirm` must then follow.
  Answer start(const Source &source, const std::optional<Answer> &presumed = std::nullopt);
  /// A slice that fails shows that the whole text does, which is tested only if none is found. False if that
  /// does not fail either.
  bool confirm();
  void shrink();
  /// Runs the final passes on the best text.
  void polish();

  const Trail &trail() const { return trail_; }
  std::size_t tests() const { return repairer_.tests(); }
  const std::map<std::string, PassTally> &tallies() const { return tallies_; }

private:
  llvm::ArrayRef<Pass> passes() const { return settings_.trail.language->traits.passes; }
  const Runner &runner() const { return settings_.trail.runner; }

  void runRound(Round round);
  /// Runs passes from the start of `rest` until one changes the text or needs a parse. Returns those left.
  llvm::ArrayRef<Pass> runPasses(llvm::ArrayRef<Pass> rest, const Round &round);
  Offer offerOf(llvm::ArrayRef<Pass> rest, const Round &round);
  /// Takes in what the first of `rest` has found. False if it must run again.
  bool conclude(const Prospect &prospect, llvm::ArrayRef<Pass> rest, const Round &round, double seconds);

  Oracle &oracle_;
  Settings settings_;
  Agenda agenda_;
  Trail trail_;
  Repairer repairer_;
  Refusals refusals_;

  /// Passes whose result has failed the further checks; these then come with each of their tests.
  std::set<const Pass *> distrusted_;
  std::map<std::string, PassTally> tallies_;
};

} // namespace cushrink
