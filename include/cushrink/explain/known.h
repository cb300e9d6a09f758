#pragma once

#include "cushrink/reduction/target.h"

namespace cushrink {

/// An entry of the list of known bugs, data/known-bugs.json, that a failure matches.
struct KnownBug {
  std::string id;
  /// False if only the message and the kind of code are alike.
  bool certain = false;
  /// Empty if the newest release tried has it.
  std::string fixedIn;
  Words links;
  std::string workaround;

  /// The releases that its example fails on.
  Words affected;

  std::string sentence() const;
};

/// `repro` may be null.
std::optional<KnownBug> findKnownBug(const Failure &failure, const Toolkit &toolkit, const Repro *repro);

} // namespace cushrink
