#pragma once

#include "cushrink/reduce/oracle.h"
#include "cushrink/reduce/rig.h"

#include <set>

namespace cushrink {

/// The limits for a test of `bytes` of source: far tighter than the user's, so that a hang or a runaway is
/// cheap to recognise and an edit that causes one is cheap to reject. `patience` loosens them.
Limits testLimits(const Observation &original, const Limits &users, std::size_t bytes, double patience);

/// About the size of what the whole command reads before the text itself.
constexpr std::size_t preludeBytes = 1'000'000;

/// Accepts a text whose compile has the original's signature.
class FailureOracle : public Oracle {
public:
  /// Makes the rig of a control, or none if its flags do not apply.
  using ControlMaker = std::function<std::optional<Rig>()>;

  struct Aids {
    /// A faster rig that cannot be trusted to accept a text, but can reject most.
    std::optional<Rig> filter;
    /// Once the text is small, the first of these that compiles it must compile each later one too.
    std::vector<ControlMaker> controls;
    /// The crash is known not to be flaky, so no text may be.
    bool steady = false;
  };

  FailureOracle(Rig rig, Observation original, Conditions conditions, double patience, Aids aids);

  Answer test(const std::string &text, const std::stop_token &cancel) override;
  void adopt(const std::string &text, const Answer &answer) override;

private:
  Conditions conditionsFor(const std::string &text, unsigned layout = 0) const;
  bool isSame(const Observation &observation) const;
  /// Whether it is a crash of the same stage by the same signal, wherever.
  bool crashesAlike(const Observation &observation) const;
  bool isCrash() const { return original_.failure && original_.failure->kind == Kind::Crash; }
  /// Whether the text fails in at least `needed` of the memory layouts from 1 to `layouts`.
  bool failsIn(unsigned needed, unsigned layouts, const std::string &text,
               const std::stop_token &cancel) const;
  /// Runs an accepted text and notes where it crashes. False if it does not.
  bool learnFrom(const std::string &text, unsigned layout);
  void measureRate(const std::string &text);

  Rig rig_;
  Observation original_;
  Conditions conditions_;
  double patience_;
  Aids aids_;
  std::optional<Rig> control_;
  /// The size at which a control was last looked for.
  std::size_t searchedAt_ = SIZE_MAX;
  bool started_ = false;
  /// A bug that corrupts memory crashes in one of several places. Two signatures that one text has shown are
  /// one bug's.
  std::set<std::string> signatures_;
  bool firstCrashedElsewhere_ = false;
  std::size_t adoptedBytes_ = 0;
  /// Whether the filter shows the failure on the current text, so that a text without it can be rejected too.
  bool filterSeesFailure_ = false;
  /// A crash must happen in `needed_` of `layouts_` further layouts, or the text would drift to one that
  /// rarely crashes. Both are 0 until the rate has been measured.
  unsigned needed_ = 0;
  unsigned layouts_ = 0;
};

} // namespace cushrink
