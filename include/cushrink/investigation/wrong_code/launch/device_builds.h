#pragma once

#include "cushrink/compiler/nvcc/shortcut.h"
#include "cushrink/investigation/wrong_code/differential.h"
#include "cushrink/investigation/wrong_code/gpu/difference.h"

namespace cushrink {

/// Compiles a text's device code with the user's command and with each reference, and runs it.
class DeviceBuilds {
public:
  /// With `takesFaults`, a launch that faults only in the user's build counts as wrong.
  DeviceBuilds(const Command &command, const std::vector<Reference> &references,
               const SharedLanguage &language, const Task &task, Replayer &replayer, bool takesFaults);

  /// One build of a text, ready to run.
  struct Built {
    DeviceCode code;
    std::optional<Module> module;
    /// The kernel to run, and for a program its launch; all variables are read back.
    Launch launch;
  };
  /// `build` is 0 for the user's command, and counts the references from 1. With `saved` the text is device
  /// code for that launch, and otherwise a program.
  Built build(std::size_t build, const std::string &text, const Launch *saved, const Runner &runner) const;
  /// Runs the code of `built` on the launch of `like`.
  std::optional<Memory> run(const Built &built, const Built &like) const;

  struct Compared {
    Built actual;
    std::optional<Difference> difference;
    Memory expected;
    /// The difference then names no word.
    bool faults = false;
  };
  /// With `thorough` every reference must agree, and not the first alone.
  Compared compare(const std::string &text, const Launch *saved, bool thorough, const Runner &runner,
                   const Difference *only = nullptr) const;

  /// From now on a program is first run with guards, if this one passes them. One that strays from its memory
  /// or never ends is then rejected without the loss of a context, and so is one that has more races or unset
  /// reads.
  void guardFrom(const std::string &program, const Runner &runner) const;

private:
  /// Empty if a guard stops it.
  std::optional<std::size_t> notesUnderGuards(const Built &built, const Runner &runner) const;
  bool passesGuards(const Built &built, const Runner &runner) const;

  fs::path ptxas_;
  mutable std::atomic<bool> guards_ = false;
  mutable std::atomic<std::size_t> mostNotes_ = 0;
  std::vector<DeviceCompiler> compilers_;
  Conditions conditions_;
  Replayer &replayer_;
  /// Its variables lie at other addresses, which shows a value that is made from a pointer's bits.
  mutable Replayer elsewhere_;
  bool takesFaults_;
};

} // namespace cushrink
