#include "cushrink/failure/diagnostic.h"
#include "cushrink/logs/triage.h"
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
      if (!incident.nextSteps.empty())
        entry["next_steps"] = incident.nextSteps;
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
    text +=
        formatted("\n{} (line {} of the log): {}\n", incident.file.empty() ? "Unknown file" : incident.file,
                  incident.line, describe(incident));
  if (triage.incidentsLeftOut > 0)
    text += formatted("\n{:N} more are not shown.\n", triage.incidentsLeftOut);
  for (const RepeatedWarning &warning : triage.warnings)
    text += formatted("\nA diagnostic, seen {}:\n    {}\n    $ {}\n", counted(warning.count, "time"),
                      warning.message,
                      reduceCommand(warning.command, warning.file, {"--match", patternFor(warning)}));
  for (const Incident &incident : triage.incidents)
    if (!incident.nextSteps.empty())
      return printable(text + "\ncushrink runs on Linux, on a file that this build can leave. Next steps:\n" +
                       incident.nextSteps);
  return printable(text);
}

} // namespace cushrink
