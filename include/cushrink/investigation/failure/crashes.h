#pragma once

#include "cushrink/failure/identity.h"
#include "cushrink/investigation/failure/tester.h"
#include "cushrink/search/oracle.h"

namespace cushrink {

/// A bug that corrupts memory may crash in one memory layout and not in the next, and in more than one place.
/// This tells whether a run shows such a bug, and teaches the `Bug` its further places.
class CrashJudge {
public:
  /// With `steady` the crash is known not to be flaky, so no text may be. The text of `originalDigest` is the
  /// original's own code: wherever that crashes, it is the same bug.
  CrashJudge(Bug &bug, const Tester &tester, bool steady, std::string originalDigest);

  /// `seen` is the text's run in the first layout.
  bool recognises(const std::string &text, const Observation &seen, const Runner &runner);
  /// For a crash that shows in every layout: that it does so in a few more.
  std::vector<Check> checks() const;
  void adopt(const std::string &text, const Runner &runner);

private:
  /// Whether the text crashes in at least `needed` of the layouts from 1 to `layouts`.
  bool crashesIn(unsigned needed, unsigned layouts, const std::string &text, const Runner &runner) const;
  /// For a text that has compiled in the first layout, while the rate is not known.
  bool crashesOnAnotherTry(const std::string &text, const Observation &seen, const Runner &runner);
  /// Whether the adopted text compiles in some layout, which is tried only after much work in vain.
  bool turnsOutFlaky(double secondsInVain, const Runner &runner);
  /// For a text that crashed by the same signal, but in a place that is not known to be the bug's.
  bool isSameCrashElsewhere(const std::string &text, const Observation &seen, const Runner &runner);
  /// Learns that place, which has been met so often, if the text crashes in the known one too with random
  /// addresses.
  void learnIfCandidateShowsBoth(const std::string &text, const Observation &seen, unsigned sightings,
                                 const Runner &runner);
  /// Learns that place if this text, or the adopted one, shows both under the plain command, where addresses
  /// are random.
  void learnIfOneTextShowsBoth(const std::string &text, const Failure &elsewhere, const Runner &runner);
  /// Runs an accepted text in the layouts from `first` on, notes where it crashes, and says how often.
  unsigned learnFrom(const std::string &text, unsigned first, unsigned count, const Runner &runner);
  void measureRate(const std::string &text, const Runner &runner);
  std::size_t adoptedBytes() const { return adopted_.empty() ? SIZE_MAX : adopted_.size(); }

  Bug &bug_;
  const Tester &tester_;
  const std::string originalDigest_;
  /// Empty until one is adopted.
  std::string adopted_;
  /// What the last crash took, and all the tests that compiled; and how many times the first the second must
  /// be for the next look at the adopted text.
  std::atomic<double> crashSeconds_ = 0;
  double secondsInVain_ = 0;
  double patience_ = 10;
  /// How often each unknown signature has been met.
  llvm::StringMap<unsigned> sightings_;
  std::mutex mutex_;
  std::atomic<unsigned> slicesLookedInto_ = 0;
  /// Some text was accepted although its signature is not known yet.
  std::atomic<bool> crashedElsewhere_ = false;
  /// A crash must happen in `needed_` of `layouts_` further layouts, or the text would drift to one that
  /// rarely crashes. Both are 0 until the rate has been measured.
  unsigned needed_ = 0;
  unsigned layouts_ = 0;
};

} // namespace cushrink
