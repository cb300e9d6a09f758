#include "cushrink/reduce/dialect.h"

#include "cushrink/ptx/statements.h"
#include "cushrink/reduce/worker.h"

namespace cushrink {

std::optional<Review> Reviews::find(const std::string &text) const {
  const std::scoped_lock lock(mutex_);
  const auto found = known_.find(digestOf(text));
  return found != known_.end() ? std::optional(found->second) : std::nullopt;
}

void Reviews::note(const std::string &text, const Review &review) {
  const std::scoped_lock lock(mutex_);
  known_[digestOf(text)] = review;
}

std::optional<Review> Dialect::reviewOf(const std::string &text, const std::stop_token &cancel) const {
  if (language == Language::Ptx) {
    Review review = {};
    review.at(static_cast<std::size_t>(Flaw::UninitialisedRead)) = ptx::countUninitialised(Tokens(text));
    return review;
  }
  std::optional<Review> review = reviews->find(text);
  if (!review && (review = reviewInWorker(inputFor(text), cancel)))
    reviews->note(text, *review);
  return review;
}

} // namespace cushrink
