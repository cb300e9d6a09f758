#include "cushrink/reduction/validity.h"

#include "cushrink/reduction/answer.h"

namespace cushrink {
namespace {

/// Above this size a device function may lose its body while it is still called, whatever warning that
/// brings; the calls go later.
constexpr std::size_t mostLinkedBytes = 5'000;

void lower(std::optional<Review> &allowed, const Review &seen) {
  allowed = allowed.value_or(seen);
  for (auto [limit, count] : llvm::zip(*allowed, seen))
    limit = std::min(limit, count);
}

} // namespace

bool isWithin(const Review &review, const Review &allowed) {
  return llvm::all_of_zip(review, allowed, std::less_equal<>());
}

ValidityOracle::ValidityOracle(std::unique_ptr<Oracle> inner, SharedLanguage language, bool slow,
                               const Observation &original)
    : inner_(std::move(inner)), language_(std::move(language)), slow_(slow),
      originalsWarnings_(answerOf(original, "", true).warnings) {}

bool ValidityOracle::passesReview(const std::string &text, const Runner &runner) {
  if (!reviewedAllowed_ || !isReviewable_)
    return true;
  const std::optional<Review> found = language_->review(text, runner);
  return found && isWithin(*found, *reviewedAllowed_);
}

Answer ValidityOracle::test(const std::string &text, const Runner &runner) {
  if (slow_ && !passesReview(text, runner))
    return {};
  Answer answer = inner_->test(text, runner);
  if (answer.verdict == Verdict::Same && reportedAllowed_ &&
      (!isWithin(answer.flaws, *reportedAllowed_) ||
       (warningsAllowed_ && !std::ranges::includes(*warningsAllowed_, answer.warnings))))
    answer.verdict = Verdict::Different;
  return answer;
}

std::vector<Check> ValidityOracle::afterReview(std::vector<Check> checks) {
  if (!slow_ && reviewedAllowed_)
    checks.insert(checks.begin(), [this](const std::string &text, const Runner &runner) {
      return Answer{passesReview(text, runner) ? Verdict::Same : Verdict::Different};
    });
  return checks;
}

void ValidityOracle::adopt(const std::string &text, const Answer &answer, const Runner &runner) {
  lower(reportedAllowed_, answer.flaws);
  if (text.size() <= mostLinkedBytes) {
    warningsAllowed_ = originalsWarnings_;
    warningsAllowed_->insert(answer.warnings.begin(), answer.warnings.end());
  }
  std::optional<Review> found =
      text.size() <= language_->traits.mostReviewedBytes ? language_->review(text, runner) : std::nullopt;
  isReviewable_ = found.has_value();
  if (found) {
    if (text.size() > mostLinkedBytes)
      countOf(*found, Flaw::UndefinedDeviceFunction) = UINT_MAX;
    lower(reviewedAllowed_, *found);
  }
  inner_->adopt(text, answer, runner);
}

} // namespace cushrink
