#pragma once

#include "cushrink/search/oracle.h"
#include "cushrink/search/parsed_text.h"

namespace cushrink {

/// Up to this many tokens a test costs the same whatever it removes, and every edit is worth one.
constexpr std::size_t smallText = 150;

/// One walk down the table of passes.
struct Round {
  /// The fewest tokens that a test must stand to remove.
  std::size_t threshold = 1;
  /// Whether edits take their dead code with them.
  bool coupled = false;
  bool lastResorts = false;
  /// The final passes, whose result is the best whatever its size.
  bool polishes = false;
  std::size_t sizeAtStart = 0;

  bool needsGraphFor(const Pass &pass) const;
  /// Whether so much has gone that the passes at the top will find more.
  bool startsAgainAt(const ParsedText &text) const;
};

/// Says which passes apply to a text in a round.
struct Agenda {
  const Steering &steering;
  /// The text must stay a whole program, so no probe may cut off its `main`.
  bool wholeProgram;

  bool applies(const Pass &pass, const Round &round, const ParsedText &text) const;
  /// The next few of `rest` that apply, which are those worth listing with one parse.
  std::vector<const Pass *> coming(llvm::ArrayRef<Pass> rest, const Round &round,
                                   const ParsedText &text) const;
  /// `rest` from the first that applies.
  llvm::ArrayRef<Pass> skipIdle(llvm::ArrayRef<Pass> rest, const Round &round, const ParsedText &text) const;
  /// Has the parser list the edits of the coming passes.
  void prepare(ParsedText &text, llvm::ArrayRef<Pass> rest, const Round &round, const Runner &runner) const;
};

} // namespace cushrink
