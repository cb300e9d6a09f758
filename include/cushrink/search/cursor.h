#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <vector>

namespace cushrink {

/// Walks a list of candidates, choosing how many to try together from what has succeeded so far: more after
/// successes, half after a failure. It is a value, so the search can run ahead on a guess and throw the guess
/// away.
class Cursor {
public:
  /// What a candidate would remove; 0 if it can no longer be applied.
  using Gains = std::function<std::size_t(std::size_t)>;

  /// `step` is how many to try first. No group that gains less than `threshold` is tried.
  Cursor(std::size_t count, std::size_t step, std::size_t threshold)
      : count_(count), step_(step), threshold_(threshold) {}

  /// The next group, or none at the end. It must be followed by `accept` or `reject`.
  std::vector<std::size_t> next(const Gains &gainOf);
  void accept();
  void reject();

private:
  std::size_t count_;
  std::size_t step_;
  std::size_t threshold_;
  std::size_t position_ = 0;
  /// The end of the group handed out last, and its size.
  std::size_t groupEnd_ = 0;
  std::size_t groupSize_ = 0;
  /// Something between `position_` and here is known to fail; 0 if nothing is known.
  std::size_t failingEnd_ = 0;
  /// Accepted since the last candidate that had to stay.
  std::size_t run_ = 0;
};

} // namespace cushrink
