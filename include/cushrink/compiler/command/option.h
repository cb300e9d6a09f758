#pragma once

#include "cushrink/system/text.h"

namespace cushrink {

/// What an option is for, as far as cushrink must know.
enum class Role : std::uint8_t {
  /// Where compilation stops: -c, -ptx, -dlink.
  Mode,
  /// What is written where, and what the compiler says about its own work: -o, -MF, --keep, --threads.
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
  /// The short name, such as `-gencode`; an unknown option's whole first word.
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

/// A row of a compiler's table, which has every option that takes a value or whose role matters.
struct KnownOption {
  /// `Glued` values may also follow the name directly, as in `-O3`, and `Number` values if they are digits.
  /// A `Joined` one only follows `=`.
  enum class Value : std::uint8_t { None, Separate, Glued, Number, Joined };

  StringRef name;
  StringRef longName;
  Value value;
  Role role = Role::Other;
};

/// Sorts a compiler's arguments into options and input files. An unknown option is passed on as it is, with
/// the word after it if that is no file's name.
Arguments parseArguments(const Words &words, llvm::ArrayRef<KnownOption> table);

} // namespace cushrink
