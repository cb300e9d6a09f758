#include "cushrink/capture/triage.h"
#include "cushrink/capture/windows.h"
#include "cushrink/failure/diagnostic.h"
#include "cushrink/process/shell.h"
#include "cushrink/system/regex.h"

namespace cushrink {
namespace {

/// The command line that would reduce what the log shows.
std::string reduceCommand(const std::optional<LoggedCommand> &command, const std::string &file,
                          const Words &options = {}) {
  Words words = {"cushrink", "reduce"};
  llvm::append_range(words, options);
  if (!command) {

    return joinShell(words) + " " + (file.ends_with(".cu") ? quoteShell(file) : "-- YOUR-COMMAND");
  }
  words.emplace_back("--");
  llvm::append_range(words, command->words);
  // cushrink runs on Linux, where a Windows path to nvcc is of no use.
  if (command->onWindows)
    words[words.size() - command->words.size()] = "nvcc";
  return (command->folder.empty() || command->onWindows ? "" : "cd " + quoteShell(command->folder) + " && ") +
         joinShell(words);
}

/// Empty unless it is a failure on Windows.
std::string nextSteps(const Triage &triage, const Incident &incident) {
  const std::optional<Failure> &failure = incident.observation.failure;
  if (!failure || !(incident.command ? incident.command->onWindows
                                     : StringRef(failure->message).contains("with status 0x")))
    return "";
  return stepsOnWindows(triage.windowsBuilder, incident.command ? incident.command->source : incident.file,
                        incident.command ? incident.command->release : "", failure->stage);
}

std::string patternFor(const RepeatedWarning &warning) {
  const auto diagnostic = parseDiagnostic(warning.message);
  return Regex::escape(diagnostic ? diagnostic->text : StringRef(warning.message));
}

std::string describe(const Incident &incident) {
  const Observation &seen = incident.observation;
  if (!seen.failure)
    return seen.result == Result::NoAnswer ? seen.cause
                                           : "not a compiler failure: an ordinary error\n    " + seen.cause;
  std::string text =
      seen.failure->phrase() + (seen.failure->stage == Stage::Unknown ? ", stage unknown" : "");
  if (!seen.failure->pass.empty())
    text += formatted(" in pass \"{}\"", seen.failure->pass);
  if (!seen.failure->function.empty())
    text += ", function " + demangled(seen.failure->function);
  if (incident.command && !incident.command->release.empty())
    text += formatted(" (CUDA {})", incident.command->release);
  return formatted("{}\n    {}\n    $ {}", text, seen.failure->message,
                   reduceCommand(incident.command, incident.file));
}

} // namespace

Json toJson(const Triage &triage) {
  Json json = {{"schema", 1},
               {"failures", Json::array()},
               {"others", Json::array()},
               {"warnings", Json::array()},
               {"left_out", triage.incidentsLeftOut}};
  for (const Incident &incident : triage.incidents) {
    Json entry = {
        {"line", incident.line}, {"file", incident.file}, {"result", nameOf(incident.observation.result)}};
    if (incident.command) {
      entry["command"] = incident.command->words;
      entry["toolkit"] =
          incident.command->release.empty() ? Json() : Json{{"version", incident.command->release}};
    }
    if (std::optional<Failure> failure = incident.observation.failure) {
      failure->function = demangled(failure->function);
      entry["failure"] = *failure;
      entry["reduce"] = reduceCommand(incident.command, incident.file);
      if (const std::string steps = nextSteps(triage, incident); !steps.empty())
        entry["next_steps"] = steps;
    } else {
      entry["cause"] = incident.observation.cause;
    }
    json[incident.observation.failure ? "failures" : "others"].push_back(entry);
  }
  for (const RepeatedWarning &warning : triage.warnings)
    json["warnings"].push_back(
        {{"message", warning.message},
         {"count", warning.count},
         {"file", warning.file},
         {"match", patternFor(warning)},
         {"reduce", reduceCommand(warning.command, warning.file, {"--match", patternFor(warning)})}});
  return json;
}

std::string toSummary(const Triage &triage) {
  std::string text = triage.failures() == 0 ? "No compiler failure.\n"
                                            : counted(triage.failures(), "compiler failure") + ".\n";
  for (const Incident &incident : triage.incidents)
    text += formatted("\n{} (line {}): {}\n", incident.file.empty() ? "Unknown file" : incident.file,
                      incident.line, describe(incident));
  if (triage.incidentsLeftOut > 0)
    text += formatted("\n{:N} more are not shown.\n", triage.incidentsLeftOut);
  for (const RepeatedWarning &warning : triage.warnings)
    text += formatted("\nA diagnostic, seen {}:\n    {}\n    $ {}\n", counted(warning.count, "time"),
                      warning.message,
                      reduceCommand(warning.command, warning.file, {"--match", patternFor(warning)}));
  for (const Incident &incident : triage.incidents)
    if (const std::string steps = nextSteps(triage, incident); !steps.empty())
      return printable(text + "\ncushrink runs on Linux, on a file that this build can leave. Next steps:\n" +
                       steps);
  return printable(text);
}

} // namespace cushrink
