#pragma once

#include "cushrink/failure/check.h"
#include "cushrink/syntax/prelude.h"

namespace cushrink {

/// Compiles candidate texts: with the whole command, or by replaying only the steps up to the failing one.
class Rig {
public:
  /// The command's inputs name the files that each text is written to.
  explicit Rig(Command command) : command_(std::move(command)) {}

  /// A rig that runs only the step of this stage and architecture, and those that make its input, but no
  /// preprocessor. Empty if nvcc's plan has no such step.
  static std::optional<Rig> replaying(const Command &command, Stage stage, StringRef architecture,
                                      std::shared_ptr<const Prelude> prelude);

  Rig withCiccOptions(const Words &options) const;

  const Command &command() const { return command_; }
  bool replays() const { return !steps_.empty(); }

  Observation run(const std::string &text, const Conditions &conditions,
                  const std::stop_token &cancel = {}) const;
  /// Always the whole command, in an empty folder. The compile's files are kept.
  Compile runWhole(const std::string &text, const Conditions &conditions,
                   const std::stop_token &cancel = {}) const;

private:
  Command command_;
  std::vector<Step> steps_;
  std::shared_ptr<const Prelude> prelude_;
  /// Code that a later step adds to each text, and that needs its own part of the prelude.
  std::string addedCode_;
};

/// What the command's preprocessor makes of `code` for the step of this stage; empty if that cannot be found
/// out.
std::string preprocess(const Command &command, Stage stage, StringRef code);

/// The step that reads preprocessed text on the way to `stage`: cicc for itself and for ptxas, else cudafe++.
const Step *frontEndFor(const std::vector<Step> &steps, Stage stage, StringRef architecture);

} // namespace cushrink
