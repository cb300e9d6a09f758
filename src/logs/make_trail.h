#pragma once

#include "cushrink/logs/log_line.h"

#include <deque>

namespace cushrink {

/// What make says of itself in a log: where it is, and which target has failed.
class MakeTrail {
public:
  /// `make[2]: *** [build.make:76: a.cu.o] Error 139`.
  struct FailedTarget {
    std::string name;
    /// The shell's words for the signal that ended its recipe, if one did.
    std::string death;
    /// The compile that makes it, if the log has shown one.
    std::optional<LoggedCommand> command;
    /// The folder of the make that ended just before, which is the one that failed below this one.
    std::string leftFolder;
  };

  /// Whether the line says that make or ninja enters or leaves a folder.
  bool readMove(StringRef line);
  std::optional<FailedTarget> readFailure(StringRef line);
  /// Gives the command its folder, and remembers it.
  void place(LoggedCommand &command);

private:
  std::vector<std::string> open_;
  std::string justLeft_;
  std::deque<LoggedCommand> recent_;
};

} // namespace cushrink
