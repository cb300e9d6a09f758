#pragma once

#include "cushrink/failure/failure.h"
#include "cushrink/search/oracle.h"

namespace cushrink {

/// Refuses, on top of another oracle, any text with more flaws of some kind than the best so far has, or with
/// a kind of warning that neither that nor the original has.
class ValidityOracle : public Oracle {
public:
  /// With `slow`, the other oracle costs so much that the text is reviewed first.
  ValidityOracle(std::unique_ptr<Oracle> inner, SharedLanguage language, bool slow,
                 const Observation &original = {});

  Answer test(const std::string &text, const Runner &runner) override;

  std::vector<Check> furtherChecks() override { return afterReview(inner_->furtherChecks()); }
  std::vector<Check> promptChecks() override { return afterReview(inner_->promptChecks()); }
  Steering &steering() override { return inner_->steering(); }
  void adopt(const std::string &text, const Answer &answer, const Runner &runner) override;

private:
  std::vector<Check> afterReview(std::vector<Check> checks);
  bool passesReview(const std::string &text, const Runner &runner);

  std::unique_ptr<Oracle> inner_;
  SharedLanguage language_;
  bool slow_;
  std::set<unsigned> originalsWarnings_;
  /// Each is empty until a text that can set it has been adopted.
  std::optional<std::set<unsigned>> warningsAllowed_;
  std::optional<Review> reportedAllowed_;
  std::optional<Review> reviewedAllowed_;
  /// False while the adopted text defeats the review, as its edits then would.
  bool isReviewable_ = true;
};

/// Whether no count exceeds its allowance.
bool isWithin(const Review &review, const Review &allowed);

} // namespace cushrink
