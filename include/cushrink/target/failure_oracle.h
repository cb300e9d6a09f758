#pragma once

#include "cushrink/compiler/replay.h"
#include "cushrink/failure/identity.h"
#include "cushrink/target/disproportion.h"

#include <llvm/ADT/StringMap.h>

namespace cushrink {

/// The limits for a test of `bytes` of source: far tighter than the user's, so that a hang or a runaway is
/// cheap to recognise and an edit that causes one is cheap to reject. The tightest bind only the program
/// that hung or ran away, since the steps before it may be slow or large too. `patience` loosens them.
Limits testLimits(const Observation &original, const Limits &users, std::size_t bytes, double patience);
/// About the size of what the whole command reads before the text itself.
constexpr std::size_t preludeBytes = 1'000'000;

/// Accepts a text whose compile has one of the bug's signatures.
class FailureOracle : public Oracle {
public:
  /// Makes the replay of a control, or none if its flags do not apply.
  using ControlMaker = std::function<std::optional<Replay>(const Runner &)>;
  struct Aids {
    /// A faster replay that cannot be trusted to accept a text, but can reject most.
    std::optional<Replay> filter;
    /// Once the text is small, the first of these that compiles it must compile each later one too.
    std::vector<ControlMaker> controls;
    /// The crash is known not to be flaky, so no text may be.
    bool steady = false;
    /// The digest of the text that is the original's own code: wherever that crashes, it is the same bug.
    std::string originalDigest;
    /// That text nearly always fails as the original does.
    bool likelyFaithful = false;
  };

  /// `adopt` adds to `bug`, which must outlive the oracle.
  FailureOracle(Replay replay, Observation original, Bug &bug, Conditions conditions, double patience,
                const Lexer &lexer, Aids aids);

  Answer test(const std::string &text, const Runner &runner) override;
  std::optional<Answer> presumption(const std::string &text) override;
  std::vector<Check> furtherChecks() override;
  std::vector<Check> promptChecks() override;
  bool wantsKnob(bool isLikely) const override {
    return bug_.failure().isEndless() && disproportion_.wantsKnob(isLikely);
  }
  void adopt(const std::string &text, const Answer &answer, const Runner &runner) override;

private:
  Conditions conditionsFor(const std::string &text, unsigned layout = 0) const;

  /// Whether it is a crash of the same stage by the same signal, wherever.
  bool crashesAlike(const Observation &observation) const;
  bool isCrash() const { return bug_.failure().kind == Kind::Crash; }
  /// Whether the text fails in at least `needed` of the memory layouts from 1 to `layouts`.
  bool failsIn(unsigned needed, unsigned layouts, const std::string &text, const Runner &runner) const;
  /// For a text that crashed with an unknown signature: looks whether it, or the adopted text, shows both
  /// signatures under the plain command, where addresses are random.
  void learnOfStranger(const std::string &text, const Failure &stranger, const Runner &runner);
  /// For a text that crashed alike, but in a place that is not known to be the bug's.
  bool isSameCrashElsewhere(const std::string &text, const Observation &seen, const Runner &runner);
  /// Runs an accepted text in the layouts from `first` on, notes where it crashes, and says how often.
  unsigned learnFrom(const std::string &text, unsigned first, unsigned count, const Runner &runner);
  void measureRate(const std::string &text, const Runner &runner);
  void findControl(const std::string &text, const Runner &runner);

  Replay replay_;
  Observation original_;
  Bug &bug_;
  Conditions conditions_;
  double patience_;
  Aids aids_;
  Disproportion disproportion_;
  std::optional<Replay> control_;
  /// The size at which a control was last looked for.
  std::size_t searchedAt_ = SIZE_MAX;
  bool started_ = false;
  /// The adopted text, if it is small.
  std::string smallAdopted_;
  /// How often each unknown signature has been met.
  llvm::StringMap<unsigned> sightings_;
  std::mutex mutex_;
  /// Some text was accepted although its signature is not known yet.
  std::atomic<bool> crashedElsewhere_ = false;
  std::size_t adoptedBytes_ = SIZE_MAX;
  /// Whether the filter shows the failure on the current text, so that a text without it can be rejected too.
  bool filterSeesFailure_ = false;
  /// A crash must happen in `needed_` of `layouts_` further layouts, or the text would drift to one that
  /// rarely crashes. Both are 0 until the rate has been measured.
  unsigned needed_ = 0;
  unsigned layouts_ = 0;
};

} // namespace cushrink
