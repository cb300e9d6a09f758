#include "summary_fields.h"

#include "cushrink/process/shell.h"

namespace cushrink {

std::string textOf(const Json &object, const char *field) {
  return object.contains(field) && object[field].is_string() ? object[field].get<std::string>() : "";
}

std::string headline(const Json &summary) {
  const Json &counts = summary["counts"];
  const int untold = counts.value("not_told_apart", 0);
  return formatted(
      "{} in {}: {} new, {} known, {} fixed{}{}", counted(counts["bugs"], "compiler bug"),
      counted(counts["failures"], "failed compile"), counts["new"].get<int>(), counts["known"].get<int>(),
      counts["fixed"].get<int>(),
      counts["not_seen"] == 0 ? "" : formatted(", {} not seen", counts["not_seen"].get<int>()),
      untold == 0 ? ""
                  : formatted("; {} of the failures are not yet told apart, so the number of bugs may change "
                              "once a further run has reduced them",
                              untold));
}

Words filesOf(const Json &bug, std::size_t most) {
  Words files;
  for (const Json &each : bug["files"])
    if (files.size() < most)
      files.push_back(formatted("{} (CUDA {})", textOf(each, "file"), textOf(each, "toolkit")));
  if (bug["files"].size() > most)
    files.push_back(formatted("and {} more", bug["files"].size() - most));
  return files;
}

std::string commandOf(const Json &repro) {
  Words words = repro["args"];
  words.insert(words.begin(), textOf(repro, "program"));
  words.push_back(textOf(repro, "file"));
  return joinShell(words);
}

Words verifiedWorkarounds(const Json &bug) {
  Words found;
  for (const Json &each : bug["workarounds"])
    if (each.value("verified_on_original", false))
      found.push_back(textOf(each, "description"));
  return found;
}

} // namespace cushrink
