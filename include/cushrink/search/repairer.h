#pragma once

#include "cushrink/search/offer.h"

#include <atomic>
#include <mutex>
#include <unordered_map>

namespace cushrink {

/// Tokens first; with as many tokens, fewer characters is smaller.
using Size = std::pair<std::size_t, std::size_t>;

/// A text that edits have led to.
struct Reached {
  Selection selection;
  /// With the dead code.
  EditSet effective;
  Edits finished;
  Size size;
  std::string digest;
  /// None until the oracle has accepted a change.
  std::optional<Answer> answer;

  static Reached startOf(const Offer &offer);
};

struct Attempt {
  enum class Result : std::uint8_t {
    Accepted,
    Rejected,
    /// Rejected with another failure, or with errors that no repair cured, which may hide the one wanted.
    Broken,
    /// Removes too little to be worth a test now, or clashes with an edit that has been made.
    Postponed,
  };
  Result result;
  Reached reached;
  /// How many it took.
  std::size_t tests = 0;
};

/// Makes a selection into a text and asks the oracle. If the compiler misses something that was dropped as
/// dead, puts that back and asks again. No rejected text is tested twice. Safe to call from several threads.
class Repairer {
public:
  explicit Repairer(Oracle &oracle) : oracle_(oracle) {}

  /// `selection` extends that of `from`. With `mustShrink` off, a text of any size is tested.
  Attempt attempt(const Offer &offer, const Reached &from, Selection selection, const Runner &runner,
                  bool mustShrink = true);
  std::size_t tests() const { return tests_; }

private:
  /// Empty if the text fails in the same way.
  std::optional<MissingNames> ask(const Offer &offer, const std::string &text, Attempt &attempt,
                                  const Runner &runner);

  Oracle &oracle_;
  std::atomic<std::size_t> tests_ = 0;
  std::mutex mutex_;
  /// By the digest of the text.
  std::unordered_map<std::string, MissingNames> rejected_;
};

} // namespace cushrink
