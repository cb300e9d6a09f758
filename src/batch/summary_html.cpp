#include "cushrink/batch/summary.h"
#include "cushrink/report/markup.h"
#include "summary_fields.h"

namespace cushrink {
namespace {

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

std::string summaryAsHtml(const Json &summary) {
  std::string rows;
  std::string sections;
  for (const char *list : {"bugs", "fixed", "not_seen"}) {
    for (const Json &bug : summary[list]) {
      const std::string title = xmlText(textOf(bug, "title"));
      const bool absent = StringRef(list) != "bugs";
      rows +=
          formatted("<tr><td><span class=\"tag {0}\">{0}</span></td><td>{1}</td><td>{2}</td></tr>\n",
                    xmlText(textOf(bug, "status")),
                    absent ? title : formatted("<a href=\"#{}\">{}</a>", xmlText(textOf(bug, "id")), title),
                    bug["files"].size());
      sections += absent ? "" : htmlOf(bug);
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
