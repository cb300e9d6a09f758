#pragma once

#include "cushrink/compiler/run/replay.h"

namespace cushrink {

/// About the size of what the whole command reads before the text itself.
constexpr std::size_t preludeBytes = 1'000'000;
/// Up to here a compile is cheap enough to run a second time; and to run many times.
constexpr std::size_t smallBytes = 40'000, tinyBytes = 10'000;

/// A replay, and the conditions under which it tests each text.
struct Tester {
  Replay replay;
  std::function<Conditions(const std::string &text)> conditionsFor;

  Observation run(const std::string &text, const Runner &runner, unsigned layout = 0) const {
    Conditions conditions = conditionsFor(text);
    conditions.layout = layout;
    return replay.run(text, conditions, runner);
  }
};

} // namespace cushrink
