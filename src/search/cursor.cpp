#include "cushrink/search/cursor.h"

#include <algorithm>
#include <utility>

namespace cushrink {

std::vector<std::size_t> Cursor::next(const Gains &gainOf) {
  while (position_ < count_) {
    const bool narrowing = failingEnd_ > position_;
    const std::size_t limit = narrowing ? failingEnd_ : count_;
    std::size_t wanted = step_;
    if (narrowing) {
      wanted = 0;
      for (std::size_t at = position_; at < limit; ++at)
        wanted += gainOf(at) > 0 ? 1 : 0;
      wanted /= 2;
    }
    std::vector<std::size_t> group;
    std::size_t gain = 0;
    for (groupEnd_ = position_;
         groupEnd_ < limit && (group.size() < std::max<std::size_t>(wanted, 1) || gain < threshold_);
         ++groupEnd_) {
      if (const std::size_t more = gainOf(groupEnd_); more > 0) {
        group.push_back(groupEnd_);
        gain += more;
      }
    }
    groupSize_ = group.size();
    if (gain >= threshold_ && !group.empty())
      return group;
    position_ = limit;
  }
  return {};
}

void Cursor::accept() {
  run_ += groupSize_;
  // One success among failures is the usual thing; only a second suggests a run.
  if (failingEnd_ <= position_ && run_ > 1)
    step_ = std::max(step_, 2 * groupSize_);
  position_ = groupEnd_;
}

void Cursor::reject() {
  if (groupSize_ > 1 && groupEnd_ != failingEnd_) {
    failingEnd_ = groupEnd_;
    return;
  }
  position_ = groupEnd_;
  failingEnd_ = 0;
  step_ = std::max<std::size_t>(std::exchange(run_, 0) / 2, 1);
}

} // namespace cushrink
