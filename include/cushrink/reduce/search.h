#pragma once

#include "cushrink/reduce/oracle.h"
#include "cushrink/reduce/repair.h"
#include "cushrink/syntax/dependencies.h"

#include <atomic>
#include <mutex>
#include <unordered_map>

namespace cushrink {

/// One pass's candidates for one text, and how to go through them.
struct Offer {
  const Tokens &tokens;
  Candidates candidates;
  /// If set, each test also drops the code that its edits leave unused.
  const Slicer *slicer = nullptr;
  /// The fewest tokens that a test must stand to remove.
  std::size_t threshold = 1;
  /// Most candidates are expected to succeed, so all are tried at once first.
  bool bulk = false;
  /// Keeps the pass's order, where otherwise the largest come first.
  bool ordered = false;
  /// The edits prepare for others, and need not shrink the text themselves.
  bool mayGrow = false;
  /// How often a test may put back what the compiler misses, and try again.
  int repairs = 0;
};

/// Kept up to date during a search, so that it also holds after an exception.
struct Finding {
  /// The edits accepted, ready to apply; the oracle's answer to them; the size that they leave.
  Edits edits;
  Answer answer;
  std::size_t tokens = 0;
  /// The candidates that failed alone, by their place in the offer.
  std::vector<std::size_t> refused;
};

/// Tries candidates in parallel, with the result of trying them one after another: each test assumes that
/// those still running will fail, and is thrown away if one does not.
class Search {
public:
  Search(Oracle &oracle, unsigned jobs) : oracle_(oracle), jobs_(jobs) {}

  /// Calls `tested` after each test, one call at a time.
  void run(const Offer &offer, Finding &finding, const std::function<void()> &tested = [] {});
  std::size_t tests() const { return tests_; }

private:
  class Run;
  Oracle &oracle_;
  unsigned jobs_;
  std::atomic<std::size_t> tests_ = 0;
  std::mutex mutex_;
  /// By the digest of the text.
  std::unordered_map<std::string, Lacks> rejected_;
};

} // namespace cushrink
