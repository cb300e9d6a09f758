#include "cushrink/reduce/validity.h"

#include "cushrink/failure/diagnostic.h"
#include "cushrink/failure/symptom.h"
#include "cushrink/reduce/worker.h"

namespace cushrink {
namespace {

/// Above this size a device function may lose its body while it is still called; the calls go later.
constexpr std::size_t mostLinkedBytes = 5'000;

unsigned &countOf(Review &review, Flaw flaw) { return review.at(static_cast<std::size_t>(flaw)); }

void lower(std::optional<Review> &allowed, const Review &seen) {
  allowed = allowed.value_or(seen);
  for (auto [limit, count] : llvm::zip(*allowed, seen))
    limit = std::min(limit, count);
}

} // namespace

bool isWithin(const Review &review, const Review &allowed) {
  return llvm::all_of_zip(review, allowed, std::less_equal<>());
}

Review flawsReportedIn(StringRef output) {
  constexpr unsigned usedBeforeSet = 549, missingReturn = 940, returnWithoutValue = 117;
  Review review = {};
  for (const Diagnostic &diagnostic : diagnosticsIn(output)) {
    const auto symptom = symptomIn(diagnostic.whole);
    // EDG writes `file(12)`. What the host compiler or ptxas reports may be the failure itself.
    const bool fromFrontEnd = diagnostic.whole.drop_front(diagnostic.source.size()).starts_with("(");
    if (symptom && symptom->sign == Sign::Error && fromFrontEnd)
      ++countOf(review, Flaw::Error);
    else if (diagnostic.number == usedBeforeSet)
      ++countOf(review, Flaw::UninitialisedRead);
    else if (diagnostic.number == missingReturn || diagnostic.number == returnWithoutValue)
      ++countOf(review, Flaw::MissingReturn);
  }
  return review;
}

bool ValidityOracle::passesReview(const std::string &text, const std::stop_token &cancel) {
  if (!reviewedAllowed_)
    return true;
  const std::optional<Review> found = dialect_.reviewOf(text, cancel);
  return found && isWithin(*found, *reviewedAllowed_);
}

Answer ValidityOracle::test(const std::string &text, const std::stop_token &cancel) {
  if (slow_ && !passesReview(text, cancel))
    return {};
  Answer answer = inner_->test(text, cancel);
  if (answer.verdict == Verdict::Same && reportedAllowed_ &&
      !isWithin(flawsReportedIn(answer.output), *reportedAllowed_))
    answer.verdict = Verdict::Different;
  return answer;
}

std::vector<Check> ValidityOracle::furtherChecks() {
  std::vector<Check> checks = inner_->furtherChecks();
  if (!slow_ && reviewedAllowed_)
    checks.insert(checks.begin(), [this](const std::string &text, const std::stop_token &cancel) {
      return Answer{passesReview(text, cancel) ? Verdict::Same : Verdict::Different};
    });
  return checks;
}

void ValidityOracle::adopt(const std::string &text, const Answer &answer) {
  lower(reportedAllowed_, flawsReportedIn(answer.output));
  const bool reviewable = dialect_.language == Language::Ptx || text.size() <= mostReviewedBytes;
  if (std::optional<Review> found = reviewable ? dialect_.reviewOf(text) : std::nullopt) {
    if (text.size() > mostLinkedBytes)
      countOf(*found, Flaw::UndefinedDeviceFunction) = UINT_MAX;
    lower(reviewedAllowed_, *found);
  }
  inner_->adopt(text, answer);
}

} // namespace cushrink
