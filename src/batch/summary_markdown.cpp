#include "cushrink/batch/summary.h"
#include "cushrink/report/markup.h"
#include "summary_fields.h"

namespace cushrink {

std::string summaryAsMarkdown(const Json &summary) {
  std::string text = formatted("# cushrink: {}\n", headline(summary));
  for (const Json &bug : summary["bugs"]) {
    text += formatted("\n## {}: {}\n\n", bug["status"] == "new" ? "New" : "Known",
                      markdownText(textOf(bug, "title")));
    for (const std::string &file : filesOf(bug, mostFilesShown))
      text += formatted("- {}\n", markdownText(file));
    if (!bug["repro"].is_object()) {
      text += "\nNo repro:\n\n" + codeBlock(textOf(bug, "error"), "text");
      continue;
    }
    text += formatted("\n{}\n{}\n", codeBlock(textOf(bug["repro"], "source"), "cuda"),
                      codeBlock(commandOf(bug["repro"]), "sh"));
    if (!textOf(bug, "history").empty())
      text += markdownSentence(textOf(bug, "history")) + "\n\n";
    if (const Words workarounds = verifiedWorkarounds(bug); !workarounds.empty())
      text += formatted("Workaround: {}.\n\n", markdownSentence(workarounds.front()));
    text += formatted("Bug report: {}\n", inlineCode(textOf(bug, "folder") + "/report.md"));
  }
  for (const auto &[list, heading] :
       {std::pair("fixed", "Fixed"), {"not_seen", "Not seen, but not compiled either"}}) {
    text += summary[list].empty() ? "" : formatted("\n## {}\n\n", heading);
    for (const Json &bug : summary[list])
      text += formatted("- {}\n", markdownText(textOf(bug, "title")));
  }
  text += summary["problems"].empty() ? "" : "\n## Skipped\n\n";
  for (const Json &problem : summary["problems"])
    text += formatted("- {}\n", markdownText(problem.get<std::string>()));
  return text;
}

} // namespace cushrink
