#pragma once

#include "cushrink/compiler/run/compile.h"

namespace cushrink {

/// Compiles candidate texts: with the whole command, or by a shortcut that runs only the steps up to the
/// failing one.
class Replay {
public:
  using Shortcut = std::function<Observation(const std::string &text, const Conditions &, const Runner &)>;

  /// The command's inputs name the files that each text is written to.
  explicit Replay(Command command, Shortcut shortcut = {})
      : command_(std::move(command)), shortcut_(std::move(shortcut)) {}

  const Command &command() const { return command_; }
  bool isShortcut() const { return shortcut_ != nullptr; }

  Observation run(const std::string &text, const Conditions &conditions, const Runner &runner) const;
  /// Always the whole command, in an empty folder. The compile's files are kept.
  Compile runWhole(const std::string &text, const Conditions &conditions, const Runner &runner) const;

private:
  Command command_;
  Shortcut shortcut_;
};

/// Writes the text to `folder`, and returns the command as it runs there.
Command placeIn(const ScratchFolder &folder, Command command, const std::string &text);

} // namespace cushrink
