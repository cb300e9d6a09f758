#pragma once

#include "cushrink/search/parsed_text.h"
#include "cushrink/search/search.h"

namespace cushrink {

struct PassTally {
  std::size_t tests = 0;
  std::int64_t tokensRemoved = 0;
  double seconds = 0;
};

/// Told of the reduction's progress, from one thread at a time.
struct Observer {
  std::function<void(std::size_t tokens, std::size_t tests)> tested = [](std::size_t, std::size_t) {};
  /// A text that is smaller than any before, and that the oracle has accepted.
  std::function<void(const Source &)> improved = [](const Source &) {};
};

/// Runs the passes to a fixed point, spending tests where they pay: at first only on edits that stand to
/// remove a good part of the text, and on ever smaller ones as those run out.
class Schedule {
public:
  struct Settings {
    SharedLanguage language;
    Runner runner;
    /// The place in the user's files where the original fails, if that is known.
    std::string failingFile;
    unsigned failingLine = 0;
    /// The text must stay a whole program, so no probe may cut off its `main`.
    bool wholeProgram = false;
    /// The mangled name of the function at fault, or nothing. It may take a compile to find out.
    std::function<std::string()> suspect = [] { return ""; };
    Words avoidedNames;

    Observer observer;
  };

  Schedule(Oracle &oracle, Settings settings)
      : oracle_(oracle), settings_(std::move(settings)), repairer_(oracle) {}

  /// Tests the first text, unless the oracle presumes the answer, and parses it meanwhile. Only after
  /// `Verdict::Same` is there anything to shrink.
  Answer start(const Source &source);
  /// False if the presumption was wrong, and the first text does not fail.
  bool shrink();
  /// Runs the final passes on the best text.
  void polish();

  /// Also after an exception.
  const Source &best() const { return best_; }
  std::size_t bestTokens() const { return bestTokens_; }
  std::size_t tests() const { return repairer_.tests(); }
  const std::map<std::string, PassTally> &tallies() const { return tallies_; }

private:
  struct Round {
    std::size_t threshold = 1;
    /// Whether edits take their dead code with them.
    bool coupled = false;
    bool lastResorts = false;
    /// The final passes, whose result is the best whatever its size.
    bool polishes = false;
    std::size_t sizeAtStart = 0;

    bool needsGraphFor(const Pass &pass) const;
  };

  /// A text, and the pass that led to it.
  struct Gain {
    Source source;
    Answer answer;
    const Pass *pass = nullptr;
  };

  void runRound(Round round, llvm::ArrayRef<Pass> passes);
  /// Makes the checks that have waited. If they fail, goes back to before the pass at fault and returns
  /// false.
  bool checkGains(const Round &round);
  /// Parses a text that is about to be tested, or is presumed to fail.
  std::unique_ptr<ParsedText> readFirst(const Source &source) const;
  /// Tests the presumed text: by the opening slices or, if none of them fails, as a whole.
  bool prove();
  /// Whether so much has gone that the passes at the top will find more.
  static bool startsAgain(const Round &round, const ParsedText &parsed);
  /// The next few of `rest` that apply to the text.
  std::vector<const Pass *> comingPasses(llvm::ArrayRef<Pass> rest, const Round &round,
                                         const ParsedText &parsed) const;
  /// Runs passes from the start of `rest` until one changes the text or needs a parse. Returns those left.
  llvm::ArrayRef<Pass> runPasses(llvm::ArrayRef<Pass> rest, const Round &round);
  /// `rest` without those at its start that do not apply.
  llvm::ArrayRef<Pass> skipIdle(llvm::ArrayRef<Pass> rest, const Round &round) const;
  /// Takes in what the first of `rest` has found. False if it must run again.
  bool conclude(const Prospect &prospect, llvm::ArrayRef<Pass> rest, const Round &round, double seconds);
  bool areTestsDear(const Pass &pass, const ParsedText &parsed) const;
  Offer offerOf(llvm::ArrayRef<Pass> rest, const Round &round);
  /// Moves on to what the first of `rest` has found. False if that fails the oracle's further checks.
  bool confirm(const Offer &offer, const Finding &finding, llvm::ArrayRef<Pass> rest, const Round &round);
  /// `line` is where the text fails, or 0.
  std::unique_ptr<ParsedText> read(Source source, unsigned line) const;
  /// Has the parser list the edits of the next few of `rest`.
  void prepare(ParsedText &parsed, llvm::ArrayRef<Pass> rest, const Round &round) const;
  void moveTo(std::unique_ptr<ParsedText> parsed, const Answer &answer, const Round &round);
  /// The current text has passed every check.
  void keepIfBest(const Round &round);

  Oracle &oracle_;
  Settings settings_;
  Repairer repairer_;
  std::unique_ptr<ParsedText> current_;
  /// The oracle's answer to the current text, and whether it has adopted that text.
  Answer answer_;
  bool adopted_ = false;
  /// No text has been seen to fail yet.
  bool presumed_ = false;
  /// The first text, if it has been given edits that no test has confirmed.
  std::optional<Source> unedited_;

  /// The last text that has passed every check and those since, if there are any.
  std::vector<Gain> unchecked_;

  Source best_;
  Answer bestAnswer_;
  /// Within a round, knobs are offered again only below this size.
  std::size_t knobsWaitFor_ = SIZE_MAX;
  /// A count has been lowered in a text that defeated the parser. It is likely to be a knob, and must be
  /// marked before a probe spells out all that it stands for.
  bool loweredCount_ = false;
  std::size_t bestTokens_ = SIZE_MAX;
  /// Edits that failed, each with the text around it.
  std::set<std::string> refused_;
  /// Passes whose result has failed the further checks; these then come with each of their tests.
  std::set<const Pass *> distrusted_;
  std::map<std::string, PassTally> tallies_;
};

} // namespace cushrink
