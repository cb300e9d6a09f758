#pragma once

#include "cushrink/search/agenda.h"
#include "cushrink/search/offer.h"

namespace cushrink {

/// The texts of one search: the current one, the best, and those between, whose dear checks are waiting.
class Trail {
public:
  struct Settings {
    SharedLanguage language;
    Runner runner;
    /// The mangled name of the function at fault, or nothing. It may take a compile to find out.
    std::function<std::string()> suspect = [] { return ""; };
    Words avoidedNames;
    /// Told of each text that is smaller than any before, and that has been seen to fail.
    std::function<void(const Source &)> improved = [](const Source &) {};
    bool inFrontEnd = false;
    double compileSeconds = 0;
  };

  Trail(Oracle &oracle, const Settings &settings) : oracle_(oracle), settings_(settings) {}

  /// The answer says where the text fails.
  std::unique_ptr<ParsedText> read(Source source, const Answer &answer) const;
  /// For a text that has passed the oracle's test.
  void moveTo(std::unique_ptr<ParsedText> text, const Answer &answer);
  /// Goes back to the best text. From here on the last text is the best, whatever its size.
  void beginPolishing();

  ParsedText &current() const { return *current_; }

  /// Lets the oracle adopt the current text, unless it has.
  void adoptCurrent();

  /// Moves on to what a pass has found. False if that fails the oracle's prompt checks, which are made unless
  /// the finding is `thorough`. `prepare` runs beside them.
  bool advance(const Pass &pass, const Finding &finding, bool thorough,
               llvm::function_ref<void(ParsedText &)> prepare);
  /// For a search that ends early: keeps a finding as the best, if it needs no further check.
  void salvage(const Finding &finding, bool thorough);
  /// Makes the checks that have waited. If they fail, goes back to before the pass at fault, and returns
  /// that.
  const Pass *checkGains();

  /// Also after an exception.
  const Source &best() const { return best_; }
  std::size_t bestTokens() const { return bestTokens_; }

private:
  /// A text, and the pass that led to it.
  struct Gain {
    Source source;
    Answer answer;
    const Pass *pass = nullptr;
  };

  void keepIfBest(const Source &source, std::size_t tokens, const Answer &answer);

  Oracle &oracle_;
  const Settings &settings_;
  std::unique_ptr<ParsedText> current_;
  /// The oracle's answer to the current text, and whether it has adopted that text.
  Answer answer_;
  bool adopted_ = false;

  bool polishing_ = false;
  /// The last text that has passed every check and those since, if there are any.
  std::vector<Gain> unchecked_;
  Source best_;
  Answer bestAnswer_;
  std::size_t bestTokens_ = SIZE_MAX;
};

} // namespace cushrink
