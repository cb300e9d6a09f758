#pragma once

#include "cushrink/compiler/compile.h"
#include "cushrink/compiler/toolkit.h"

namespace cushrink {

/// A build that is trusted: the user's command with these flags added, by this toolkit.
struct Reference {
  Words flags;
  std::optional<Toolkit> toolkit;

  Command applyTo(const Command &command) const;
  std::string describe() const;
};

/// -Xptxas -O0, and -G.
std::vector<Reference> defaultReferences();

/// The name and driver of the first GPU; empty if there is none.
std::string findGpu();

/// What a run of the program shows.
struct Behaviour {
  Ending ending = Ending::Exited;
  int status = 0;
  std::string output;

  bool operator==(const Behaviour &) const = default;
  std::string describe() const;
};

/// Runs the program that a compile has built.
Behaviour behaviourOf(const Compile &built, const Command &command, const Limits &limits,
                      const Runner &runner);

struct Comparison {
  enum class Finding : std::uint8_t { Differs, Agrees, DoesNotBuild, Unreliable, NoAnswer };
  Finding finding = Finding::Agrees;
  /// Why it does not build or cannot be trusted.
  std::string remark;
  /// The compile that failed, or else the user's.
  Observation compiled;
  Behaviour actual;
  Behaviour expected;
  double runSeconds = 0;
};

/// Builds and runs a program with the command and with each reference.
struct Differential {
  Command command;
  std::vector<Reference> references;
  Conditions conditions;
  Limits runLimits;
  /// Empty to do without.
  fs::path sanitizer;

  Comparison compare(const std::string &text, const Runner &runner) const;
};

} // namespace cushrink
