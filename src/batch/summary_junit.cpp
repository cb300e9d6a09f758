#include "cushrink/batch/summary.h"
#include "cushrink/report/markup.h"
#include "summary_fields.h"

namespace cushrink {

std::string summaryAsJunit(const Json &summary) {
  std::string cases;
  const auto add = [&](const std::string &name, const std::string &inside) {
    cases +=
        formatted("    <testcase classname=\"cushrink\" name=\"{}\">{}</testcase>\n", xmlText(name), inside);
  };
  const auto nameOf = [](const Json &bug) {
    return formatted("{} [{}]", textOf(bug, "title"), textOf(bug, "id"));
  };
  for (const Json &bug : summary["bugs"])
    add(nameOf(bug), formatted("<failure type=\"{}\" message=\"{}\">{}\n\n{}</failure>",
                               xmlText(textOf(bug, "status")), xmlText(textOf(bug["failure"], "message")),
                               xmlText(llvm::join(filesOf(bug, mostFilesShown), "\n")),
                               xmlText(bug["repro"].is_object()
                                           ? textOf(bug["repro"], "source") + "\n" + commandOf(bug["repro"])
                                           : textOf(bug, "error"))));
  for (const Json &bug : summary["fixed"])
    add(nameOf(bug), "");
  for (const Json &problem : summary["problems"])
    add(shortened(problem.get<std::string>(), 200), "<skipped/>");
  const std::size_t tests = summary["bugs"].size() + summary["fixed"].size() + summary["problems"].size();
  if (tests == 0)
    add("no compiler failure", "");
  return formatted("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n  <testsuite name=\"cushrink\" "
                   "tests=\"{}\" failures=\"{}\" skipped=\"{}\">\n{}  </testsuite>\n</testsuites>\n",
                   std::max<std::size_t>(tests, 1), summary["bugs"].size(), summary["problems"].size(),
                   cases);
}

} // namespace cushrink
