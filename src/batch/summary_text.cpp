#include "cushrink/batch/summary.h"
#include "summary_fields.h"

namespace cushrink {

std::string summaryAsText(const Json &summary, const fs::path &output) {
  std::string text = headline(summary) + ".\n";
  for (const char *list : {"bugs", "fixed", "not_seen"}) {
    for (const Json &bug : summary[list]) {
      text += formatted("\n[{}] {}\n    {}\n", textOf(bug, "status"), textOf(bug, "title"),
                        llvm::join(filesOf(bug, 3), "\n    "));
      if (StringRef(list) == "bugs")
        text += bug["repro"].is_object()
                    ? formatted("    Report: {}\n", output / textOf(bug, "folder") / "report.md")
                    : formatted("    No repro: {}\n", textOf(bug, "error"));
    }
  }
  for (const Json &problem : summary["problems"])
    text += formatted("\nSkipped {}\n", problem.get<std::string>());
  return printable(text + formatted("\nOverview: {}\n", output / "index.html"));
}

} // namespace cushrink
