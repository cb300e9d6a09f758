// A batch's summary for the terminal, a CI summary, a test report and a browser.

#include "cushrink/batch/summary.h"
#include "cushrink/process/shell.h"
#include "cushrink/report/markup.h"

namespace cushrink {
namespace {

constexpr std::size_t mostFilesShown = 20;

std::string textOf(const Json &object, const char *field) {
  return object.contains(field) && object[field].is_string() ? object[field].get<std::string>() : "";
}

std::string headline(const Json &summary) {
  const Json &counts = summary["counts"];
  return formatted("{} in {}: {} new, {} known, {} fixed", counted(counts["bugs"], "compiler bug"),
                   counted(counts["failures"], "failed compile"), counts["new"].get<int>(),
                   counts["known"].get<int>(), counts["fixed"].get<int>());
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

std::string htmlList(const Words &items) {
  std::string list;
  for (const std::string &item : items)
    list += formatted("<li>{}</li>", xmlText(item));
  return "<ul>" + list + "</ul>\n";
}

std::string htmlOf(const Json &bug) {
  std::string html =
      formatted("<section id=\"{0}\">\n<h2><span class=\"tag {1}\">{1}</span> {2}</h2>\n",
                xmlText(textOf(bug, "id")), xmlText(textOf(bug, "status")), xmlText(textOf(bug, "title")));
  if (bug["repro"].is_object())
    html += formatted("<pre>{0}</pre>\n<pre>$ {1}\n{2}</pre>\n<p><a href=\"{3}/report.md\">Bug report</a> "
                      "&middot; <a href=\"{3}/{4}\">{4}</a> &middot; "
                      "<a href=\"{3}/repro.sh\">repro.sh</a></p>\n",
                      xmlText(textOf(bug["repro"], "source")), xmlText(commandOf(bug["repro"])),
                      xmlText(textOf(bug["failure"], "message")), xmlText(textOf(bug, "folder")),
                      xmlText(textOf(bug["repro"], "file")));
  else
    html += formatted("<p>No repro: {}</p>\n", xmlText(textOf(bug, "error")));
  std::string versions;
  std::string results;
  for (const Json &cell : bug["sweep"]) {
    versions += formatted("<th>{}</th>", xmlText(Toolkit{{}, textOf(cell, "toolkit")}.release()));
    results += formatted("<td class=\"{}\">{}</td>", xmlText(textOf(cell, "result")),
                         xmlText(replaceAll(textOf(cell, "result"), "-", " ")));
  }
  if (!versions.empty())
    html += formatted(
        "<h3>Toolkits</h3>\n<p>{}</p>\n<div class=\"wide\"><table><tr>{}</tr><tr>{}</tr></table></div>\n",
        xmlText(textOf(bug, "history")), versions, results);
  if (const Words workarounds = verifiedWorkarounds(bug); !workarounds.empty())
    html += "<h3>Verified workarounds</h3>\n" + htmlList(workarounds);
  return html + formatted("<details{}><summary>{}</summary>\n{}</details>\n</section>\n",
                          bug["files"].size() <= mostFilesShown ? " open" : "",
                          counted(bug["files"].size(), "affected file"), htmlList(filesOf(bug, SIZE_MAX)));
}

constexpr StringRef htmlHead = R"html(<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>cushrink: compiler bugs</title>
<style>
:root { color-scheme: light dark; }
body { font: 16px/1.5 system-ui, sans-serif; max-width: 60rem; margin: 2rem auto; padding: 0 1rem; overflow-wrap: anywhere; }
h1 { font-size: 1.5rem; } h2 { font-size: 1.15rem; } h3 { font-size: 1rem; margin-bottom: 0; }
section { border-top: 1px solid #8886; margin-top: 2rem; }
pre { background: #8882; padding: .75rem; overflow-x: auto; } .wide { overflow-x: auto; }
table { border-collapse: collapse; overflow-wrap: normal; } th, td { border: 1px solid #8886; padding: .25rem .5rem; text-align: left; }
.tag { font-size: .8rem; padding: .1rem .5rem; border-radius: .6rem; white-space: nowrap; }
.new, .same-failure { background: #e5484d55; } .known, .other-failure { background: #f5a62355; } .fixed, .compiles { background: #30a46c55; }
</style>
)html";

} // namespace

std::string summaryAsText(const Json &summary, const fs::path &output) {
  std::string text = headline(summary) + ".\n";
  for (const char *list : {"bugs", "fixed"}) {
    for (const Json &bug : summary[list]) {
      text += formatted("\n[{}] {}\n    {}\n", textOf(bug, "status"), textOf(bug, "title"),
                        llvm::join(filesOf(bug, 3), "\n    "));
      if (bug["status"] != "fixed")
        text += bug["repro"].is_object()
                    ? formatted("    Report: {}\n", output / textOf(bug, "folder") / "report.md")
                    : formatted("    No repro: {}\n", textOf(bug, "error"));
    }
  }
  for (const Json &problem : summary["problems"])
    text += formatted("\nSkipped {}\n", problem.get<std::string>());
  return printable(text + formatted("\nOverview: {}\n", output / "index.html"));
}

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
  text += summary["fixed"].empty() ? "" : "\n## Fixed\n\n";
  for (const Json &bug : summary["fixed"])
    text += formatted("- {}\n", markdownText(textOf(bug, "title")));
  text += summary["problems"].empty() ? "" : "\n## Skipped\n\n";
  for (const Json &problem : summary["problems"])
    text += formatted("- {}\n", markdownText(problem.get<std::string>()));
  return text;
}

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

std::string summaryAsHtml(const Json &summary) {
  std::string rows;
  std::string sections;
  for (const char *list : {"bugs", "fixed"}) {
    for (const Json &bug : summary[list]) {
      const std::string title = xmlText(textOf(bug, "title"));
      const bool fixed = bug["status"] == "fixed";
      rows +=
          formatted("<tr><td><span class=\"tag {0}\">{0}</span></td><td>{1}</td><td>{2}</td></tr>\n",
                    xmlText(textOf(bug, "status")),
                    fixed ? title : formatted("<a href=\"#{}\">{}</a>", xmlText(textOf(bug, "id")), title),
                    bug["files"].size());
      sections += fixed ? "" : htmlOf(bug);
    }
  }
  std::string html = htmlHead.str() + formatted("<h1>{}</h1>\n", xmlText(headline(summary)));
  if (!rows.empty())
    html += formatted("<table><tr><th>Status</th><th>Bug</th><th>Files</th></tr>\n{}</table>\n", rows);
  html += sections;
  if (!summary["problems"].empty())
    html += "<section><h2>Skipped</h2>\n" + htmlList(summary["problems"]) + "</section>\n";
  return html + "</html>\n";
}

} // namespace cushrink
