#pragma once

#include "cushrink/reduce/dialect.h"
#include "cushrink/reduce/oracle.h"

namespace cushrink {

/// The flaws that nvcc's own front end reports in an output: errors, uninitialised reads and missing returns.
Review flawsReportedIn(StringRef output);

/// Refuses, on top of another oracle, any text with more flaws of some kind than the best so far has.
class ValidityOracle : public Oracle {
public:
  /// With `slow`, the other oracle costs so much that the text is reviewed first.
  ValidityOracle(std::unique_ptr<Oracle> inner, Dialect dialect, bool slow)
      : inner_(std::move(inner)), dialect_(std::move(dialect)), slow_(slow) {}

  Answer test(const std::string &text, const std::stop_token &cancel) override;
  std::vector<Check> furtherChecks() override;
  void adopt(const std::string &text, const Answer &answer) override;

private:
  bool passesReview(const std::string &text, const std::stop_token &cancel);

  std::unique_ptr<Oracle> inner_;
  Dialect dialect_;
  bool slow_;
  std::optional<Review> reportedAllowed_;
  std::optional<Review> reviewedAllowed_;
};

/// Whether no count exceeds its allowance.
bool isWithin(const Review &review, const Review &allowed);

} // namespace cushrink
