#pragma once

#include "cushrink/compiler/run/compile.h"
#include "cushrink/failure/identity.h"
#include "cushrink/search/oracle.h"

namespace cushrink {

/// A text with the command that shows the failure on it.
struct Repro {
  std::string text;
  /// Its inputs are the repro's files, and it has no folder.
  Command command;
  SharedLanguage language;
  /// It needs no preprocessor, so a compiler's shortcut can compile it.
  bool preprocessed = false;

  std::size_t tokens() const;
};

/// Which way of reducing is wanted next.
struct Approach {
  /// Forms are ordered from the fastest to the most faithful.
  std::size_t form = 0;
  /// How many results have not held up under `verify`.
  int setbacks = 0;
  /// A result was flaky although the original is not.
  bool steadier = false;
  /// The reduction has been stopped, so there is no time for a second try.
  bool stopped = false;
};

/// One way of reducing: a form of the input, the command for it, and an oracle.
struct Setup {
  Source source;
  Command command;
  SharedLanguage language;
  bool preprocessed = false;
  std::unique_ptr<Oracle> oracle;
  /// After a setback the same form has slower tests to offer.
  bool worthRepeating = false;
  /// What the oracle is expected to say of the source, where that test would be dear and has as good as been
  /// made.
  std::optional<Answer> presumed;

  Repro reproOf(std::string text) const { return {std::move(text), command, language, preprocessed}; }
};

/// What the last check of a repro showed.
struct Verification {
  bool reproduces = false;
  /// The compiler's output; for wrong code, the program's.
  std::string output;
  std::optional<Failure> failure;
  /// How many of how many plain runs failed.
  int failedRuns = 0;
  int runs = 0;
  /// For wrong code: what the reference builds print, and what compute-sanitizer says.
  std::string expectedOutput;
  std::string sanitizer;
  /// The text that was verified, where it had to be changed for that, and a sentence on the change.
  std::string changedText;
  std::string remark;
  /// The repro is flaky although the original is not, and a slower setup may do better.
  bool couldBeSteadier = false;

  bool isFlaky() const { return failedRuns < runs; }
};

/// What a reduction must preserve: a compiler failure, wrong code, or the verdict of the user's script.
class Target {
public:
  explicit Target(Failure failure) : bug(std::make_shared<Bug>(std::move(failure))) {}
  virtual ~Target() = default;

  const std::shared_ptr<Bug> bug;

  virtual std::size_t forms() const = 0;
  /// Empty if the form does not apply.
  virtual std::optional<Setup> setup(const Approach &approach) const = 0;
  /// A way to go on from a reduced text that leans less on its command and its headers.
  virtual std::optional<Setup> plainerSetup(const Source & /*source*/, const Setup & /*reduced*/,
                                            const Approach & /*approach*/) const {
    return std::nullopt;
  }
  /// The mangled name of the function that the compiler was working on, if it can be found out.
  virtual std::string findSuspect() const { return ""; }
  /// Of the user's text, where the forms are made from a part of it; otherwise 0.
  virtual std::size_t tokensBefore() const { return 0; }
  /// Of the compile that failed, if there was one.
  virtual double compileSeconds() const { return 0; }
  virtual bool needsWholeProgram() const { return false; }
  /// Whether each run takes a whole limit of time or memory, and so may pass it or not by chance.
  virtual bool isJudgedByLimit() const { return false; }

  /// Whether a repro whose command has been changed still shows the failure. `quickly` allows a shortcut.
  virtual bool survives(const Repro &repro, bool quickly, const Runner &runner) const = 0;
  /// What a text that the oracle accepts becomes for its reader.
  virtual std::string completed(const Repro &repro) const { return repro.text; }
  /// Checks the repro as its reader will: the plain command in an empty folder, under the user's own limits.
  virtual Verification verify(const Repro &repro, const Approach &approach) const = 0;
};

} // namespace cushrink
