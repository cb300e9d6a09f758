#pragma once

#include "cushrink/failure/failure.h"
#include "cushrink/logs/log_line.h"

namespace cushrink {

/// One compile in a log that did not succeed.
struct Incident {
  /// The line of the log where it first shows.
  std::size_t line = 0;
  Observation observation;
  /// The source file, or failing that the build's target; may be empty.
  std::string file;
  std::optional<LoggedCommand> command;
  /// What to do first, where the command cannot be reduced as it is.
  std::string nextSteps;
};

/// A warning that the log has more than once, or an advisory.
struct RepeatedWarning {
  std::string message;
  std::size_t count = 0;
  std::string file;
  std::optional<LoggedCommand> command;
};

struct Triage {
  std::vector<Incident> incidents;
  /// Those beyond the most that are kept of one result.
  std::size_t incidentsLeftOut = 0;
  std::vector<RepeatedWarning> warnings;

  /// "CMake", "setup.py" or "MSBuild": the outermost of those that the log shows.
  std::string builder;

  std::size_t failures() const;
};

/// Reads a log of make, ninja, MSBuild or a CI service, in one pass and little memory.
Triage triageLog(const fs::path &log);

Json toJson(const Triage &triage);
std::string toSummary(const Triage &triage);

} // namespace cushrink
