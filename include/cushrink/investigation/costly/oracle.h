#pragma once

#include "cushrink/investigation/costly/disproportion.h"
#include "cushrink/investigation/failure/oracle.h"
#include "cushrink/search/parsed_text.h"

namespace cushrink {

/// Accepts a text that its `Disproportion` finds costly, and has the search give it a knob when it needs one.
class CostlyOracle : public FailureOracle, private Steering {
public:
  CostlyOracle(Bug &bug, Means means, const Lexer &lexer, const Limits &users);

  void adopt(const std::string &text, const Answer &answer, const Runner &runner) override;
  Steering &steering() override { return *this; }

private:
  Observation observe(const std::string &text, const Runner &runner) override;

  std::size_t mostControlledBytes() const override;

  bool asksFor(const Pass &pass, const ParsedText &text) const override;
  void noteNewRound() override { knobWaitsFor_ = SIZE_MAX; }
  void noteRun(const Pass &pass, const ParsedText &text, bool changedIt) override;

  Disproportion::Cost costOf(const std::string &text) const;

  Disproportion disproportion_;
  /// Of the adopted text: the time of the steps before the slow one, which no limit cuts short.
  double leadIn_ = 0;
  /// Of each text that has been found costly, by its digest.
  std::map<std::string, Disproportion::Cost> costs_;
  mutable std::mutex mutex_;
  /// Within a round, a knob is offered again only below this size.
  std::size_t knobWaitsFor_ = SIZE_MAX;
  /// A count has been lowered in a text that defeated the parser. It is likely to be a knob, and must be
  /// marked before a probe spells out all that it stands for.
  bool loweredCount_ = false;
};

} // namespace cushrink
