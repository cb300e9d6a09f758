#pragma once

#include "cushrink/compiler/compiler.h"

namespace cushrink {

/// A line of a build log, without what the build system and the CI service have put before it.
struct LogLine {
  std::string text;
  /// The blanks between that and the text.
  std::size_t indent = 0;
  /// MSBuild's number for the project that printed it; 0 if it has none.
  unsigned project = 0;
  /// The name of the Docker step or the container that printed it; empty if it has none.
  std::string source;
  /// With all that stands before the text.
  std::string whole;
};

LogLine cleanLogLine(StringRef raw);

/// A compiler's command as a log shows it.
struct LoggedCommand {
  /// From the compiler's name on.
  Words words;
  /// Where it ran, if the line says.
  std::string folder;
  bool onWindows = false;
  std::string source;
  std::string output;
  /// It makes a program, which the build may go on to run.
  bool links = false;
  const Compiler *compiler = nullptr;
  /// The release that the compiler's path names, such as "12.4".
  std::string release;
};

std::optional<LoggedCommand> parseLoggedCommand(StringRef line);

} // namespace cushrink
