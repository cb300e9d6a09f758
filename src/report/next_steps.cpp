#include "cushrink/report/next_steps.h"

#include "cushrink/compiler/compiler.h"
#include "cushrink/process/shell.h"
#include "cushrink/report/cmake.h"
#include "cushrink/report/markup.h"
#include "cushrink/system/regex.h"

namespace cushrink {
namespace {

/// Empty for a call of the compiler itself.
std::string buildOf(const Report &report) { return report.foundIn ? report.foundIn->command : ""; }

std::string quoted(const SourceLine &line) {
  return formatted("{}:{}: {}\n", line.file, line.line, shortened(StringRef(line.text).trim(), longestLine));
}

std::string workaroundsSection(const Report &report) {
  std::string text;
  for (const Workaround &workaround : report.explanation.workarounds) {
    text +=
        formatted("### {}\n\nThis {}. {}\n\n", markdownSentence(workaround.description),
                  workaround.verified ? "is " + evidenceFor(workaround).str() : evidenceFor(workaround).str(),
                  workaround.cost());
    for (const Way &way : waysToApply(report, workaround))
      text += formatted("{}:\n\n{}\n", markdownText(way.place), codeBlock(way.text, "text"));
    if (!workaround.patch.empty())
      text += codeBlock(workaround.patch, "diff") + "\n";
  }
  if (report.foundNoWorkaround())
    text += "No change of flags, toolkit or source was found that avoids it.\n\n";
  if (const std::string line = rescueLineOf(report); !line.empty())
    text += "### Or change nothing\n\nThis looks for a way past the failure as the build runs, for the "
            "failing step and architecture alone:\n\n" +
            codeBlock(line, "sh");
  return text;
}

std::string linesSection(const Explanation &explanation) {
  std::string lines;
  for (const SourceLine &line : llvm::ArrayRef(explanation.lines).take_front(mostQuotedLines))
    lines += quoted(line);
  return (explanation.userLine ? "Your line is:\n\n" + codeBlock(quoted(*explanation.userLine), "text") + "\n"
                               : "") +
         (lines.empty() ? "" : "The repro is what is left of these lines:\n\n" + codeBlock(lines, "text"));
}

} // namespace

StringRef evidenceFor(const Workaround &workaround) {
  return workaround.onSavedLaunch ? "verified on the saved launch"
         : workaround.verified    ? "verified on your source"
         : workaround.tried       ? "helps the repro, but not your source"
                                  : "helps the repro; `cushrink sweep` tries it on your source";
}

std::vector<Way> waysToApply(const Report &report, const Workaround &workaround) {
  std::vector<Way> ways;
  if (!workaround.patch.empty())
    ways.push_back(
        {workaround.applyIn.empty() ? "Where the compile runs" : "In " + workaround.applyIn.string(),
         "patch -p0 < workaround.patch"});
  if (workaround.setting && (workaround.verified || !workaround.tried) && !report.anonymous)
    return {{workaround.setting->place, workaround.setting->text}};
  if (!workaround.verified || workaround.flags.empty() || report.anonymous)
    return ways;
  static const Regex python(R"(\b(?:pip3?|uv|python[\d.]*|pytest|setup\.py)\b)");
  static const Regex cmake(R"(\b(?:cmake|ctest)\b|CMakeFiles/)");
  const std::string build = buildOf(report);
  const bool byCMake = cmake.isIn(build + " " + report.command.output);
  if (const std::string file = workaroundCMake(report);
      (byCMake || build.empty()) && !file.empty() && StringRef(file).contains(workaround.flags.back()))
    ways.push_back(
        {"With workaround.cmake copied beside the top CMakeLists.txt, in that", "include(workaround.cmake)"});
  if (&*report.command.compiler != &defaultCompiler() && !workaround.onSavedLaunch)
    return ways;
  if (!byCMake && python.isIn(build))
    ways.push_back({"In setup.py", formatted(R"(extra_compile_args={{"nvcc": {}})",
                                             replaceAll(Json(workaround.flags).dump(), "\",\"", "\", \""))});
  if (!build.empty() && !report.wrongLaunch)
    ways.push_back(
        {"For every file of one build",
         formatted("NVCC_APPEND_FLAGS={} {}", quoteShell(llvm::join(workaround.flags, " ")), build)});
  else if (build.empty() && !workaround.flags.front().starts_with("-X") &&
           !StringRef(workaround.description).contains(workaround.flags.back()))
    ways.push_back({"Add to the command", joinShell(workaround.flags)});
  return ways;
}

std::string rescueLineOf(const Report &report) {
  if (report.anonymous || report.command.compiler->isLibrary() ||
      llvm::is_contained({Kind::WrongCode, Kind::UserTest, Kind::Diagnostic}, report.failure().kind))
    return "";
  return "cushrink rescue -- " + (buildOf(report).empty() ? "YOUR-BUILD" : buildOf(report));
}

std::string toNextSteps(const Report &report) {
  std::string text = formatted("# Next steps\n\n{}\n", markdownSentence(report.title() + "."));
  const auto add = [&](StringRef heading, StringRef body) {
    text += body.empty() ? "" : formatted("\n## {}\n\n{}\n", heading, body.rtrim());
  };
  add("To build today", workaroundsSection(report));
  add("Where it comes from",
      (report.wrongLaunch ? markdownSentence(report.wrongLaunch->sentence()) + "\n\n" : "") +
          linesSection(report.explanation));
  Words remarks = report.advice;
  if (const auto known = report.known())
    remarks.insert(remarks.begin(), known->sentence());
  llvm::append_range(remarks, report.findings);
  add("Also seen", llvm::join(llvm::map_range(remarks, markdownSentence), "\n\n"));
  if (report.reduction)
    add("To report it",
        formatted("Paste `report.md` at <{}>, and attach the files whose names start with `repro`. This "
                  "file, `report.json` and the workarounds' files may hold your paths and flags.",
                  report.command.compiler->description.tracker));
  return text;
}

} // namespace cushrink
