#include "cushrink/batch/summary.h"
#include "cushrink/report/markup.h"
#include "summary_fields.h"

namespace cushrink {

std::string summaryAsJunit(const Json &summary, bool knownFail) {
  std::string cases;
  const auto add = [&](const std::string &name, const std::string &inside) {
    cases +=
        formatted("    <testcase classname=\"cushrink\" name=\"{}\">{}</testcase>\n", xmlText(name), inside);
  };
  const auto nameOf = [](const Json &bug) {
    return formatted("{} [{}]", textOf(bug, "title"), textOf(bug, "id"));
  };
  std::size_t failures = 0;
  for (const Json &bug : summary["bugs"]) {
    if (bug["status"] == "known" && !knownFail) {
      add(nameOf(bug), "<skipped message=\"a known bug\"/>");
      continue;
    }
    ++failures;
    add(nameOf(bug), formatted("<failure type=\"{}\" message=\"{}\">{}\n\n{}</failure>",
                               xmlText(textOf(bug, "status")), xmlText(textOf(bug["failure"], "message")),
                               xmlText(llvm::join(filesOf(bug, mostFilesShown), "\n")),
                               xmlText(bug["repro"].is_object()
                                           ? textOf(bug["repro"], "source") + "\n" + commandOf(bug["repro"])
                                           : textOf(bug, "error"))));
  }
  for (const Json &bug : summary["not_seen"])
    add(nameOf(bug), "<skipped message=\"its files were not compiled\"/>");
  for (const Json &bug : summary["fixed"])
    add(nameOf(bug), "");
  for (const Json &problem : summary["problems"])
    add(problem.get<std::string>().substr(0, problem.get<std::string>().find('\n')), "<skipped/>");
  const std::size_t tests = summary["bugs"].size() + summary["fixed"].size() + summary["not_seen"].size() +
                            summary["problems"].size();
  if (tests == 0)
    add("no compiler failure", "");
  return formatted("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n  <testsuite name=\"cushrink\" "
                   "tests=\"{}\" failures=\"{}\" skipped=\"{}\">\n{}  </testsuite>\n</testsuites>\n",
                   std::max<std::size_t>(tests, 1), failures, tests - failures - summary["fixed"].size(),
                   cases);
}

} // namespace cushrink
