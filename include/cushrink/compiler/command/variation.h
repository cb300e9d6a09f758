#pragma once

#include "cushrink/compiler/command/command.h"

namespace cushrink {

/// One change to a command's flags.
struct Variation {
  /// What it would cost the user to build this way, cheapest first.
  enum class Cost : std::uint8_t { KeepsOptimisation, LowersOptimisation, OtherTarget };

  Words added;
  Words removed;
  Cost cost = Cost::KeepsOptimisation;
  /// For one whose words hold a path of this machine, or are not what the user writes.
  std::string name;

  Command applyTo(const Command &command) const;
  /// "-G", "without -lineinfo"; empty for no change.
  std::string label() const;
};

/// -O3 down to -O0, each after the words of `prefix`.
void addLevels(const Words &prefix, std::vector<Variation> &variations);

/// One architecture of each recent generation but the failing one, each after `option`, such as "-arch=sm_".
void addArchitectures(StringRef option, StringRef failing, std::vector<Variation> &variations);

} // namespace cushrink
