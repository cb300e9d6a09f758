#pragma once

#include "cushrink/compiler/run/compile.h"
#include "cushrink/compiler/toolkit/toolkit.h"
#include "cushrink/reduction/target.h"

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

/// How the user's program is run.
struct ProgramRun {
  Words arguments;
  /// Empty for the folder that it was built in.
  fs::path folder;

  Invocation of(const Compile &built, const Command &command, const Limits &limits) const;
};

/// What a run of the program shows.
struct Behaviour {
  Ending ending = Ending::Exited;
  int status = 0;
  std::string output;

  bool operator==(const Behaviour &) const = default;
  std::string describe() const;
};

Behaviour behaviourOf(const Invocation &program, const Runner &runner);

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
  std::string sanitizer = "not run";
};

/// Builds and runs a program with the command and with each reference.
struct Differential {
  Command command;
  std::vector<Reference> references;
  Conditions conditions;
  Limits runLimits;
  /// Empty to do without.
  fs::path sanitizer;
  ProgramRun how;

  Comparison compare(const std::string &text, const Runner &runner) const;
};

Verification verificationOf(const Comparison &seen, const Failure &failure);

} // namespace cushrink
