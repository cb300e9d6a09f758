#pragma once

#include "cushrink/language/pass.h"

#include <set>

namespace cushrink {

/// The edits that have failed. One is not worth another test until the tokens around it change.
class Refusals {
public:
  /// Identifies a candidate by what it changes and the text right around that, wherever it lies.
  static std::string fingerprintOf(const Pass &pass, const Candidate &candidate, const Tokens &tokens);

  void add(const Words &fingerprints) { fingerprints_.insert(fingerprints.begin(), fingerprints.end()); }
  void removeFrom(Candidates &candidates, const Pass &pass, const Tokens &tokens) const;
  bool empty() const { return fingerprints_.empty(); }
  void clear() { fingerprints_.clear(); }

private:
  std::set<std::string> fingerprints_;
};

} // namespace cushrink
