#pragma once

#include "cushrink/search/oracle.h"
#include "cushrink/syntax/dependencies.h"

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
  /// The candidates are slices, which are worth repairing again and again.
  bool slices = false;
  /// Each test includes the oracle's further checks.
  bool thorough = false;
  /// Names of which every declaration stays, used or not.
  std::set<std::string> kept;
};

/// Kept up to date during a search, so that it also holds after an exception.
struct Finding {
  /// The edits accepted, ready to apply; the oracle's answer to them; the size that they leave.
  Edits edits;
  Answer answer;
  std::size_t tokens = 0;
  /// The candidates that are not worth trying again, by their place in the offer.
  std::vector<std::size_t> refused;
  std::size_t tests = 0;
};

} // namespace cushrink
