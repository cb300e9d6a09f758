#pragma once

#include "cushrink/system/text.h"

namespace cushrink {

/// What an option is for, as far as cushrink must know.
enum class Role : std::uint8_t {
  /// Where compilation stops: -c, -ptx, -dlink.
  Mode,
  /// What is written where, and what nvcc says about its own work: -o, -MF, --keep, --threads.
  Output,
  /// Where headers come from: -I, -isystem, -include.
  Include,
  Macro,
  Architecture,
  /// Which warnings are shown or fatal.
  Warning,
  Other,
};

struct Option {
  /// nvcc's short name, such as `-gencode`; an unknown option's whole first word.
  std::string name;
  std::string value;
  /// As the user spelt it.
  Words words;
  Role role = Role::Other;
};

struct Arguments {
  std::vector<Option> options;
  Words inputs;
};

/// Sorts nvcc's or ptxas's arguments into options and input files.
Arguments parseArguments(const Words &words);

} // namespace cushrink
